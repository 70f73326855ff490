"""Privacy: masking, forgetting and retention."""
