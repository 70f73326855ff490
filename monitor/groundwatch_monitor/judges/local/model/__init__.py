"""The entailment model: getting it, and running it without PyTorch."""
