"""The benchmark: golden questions put to the assistant, scored, and compared with an earlier run."""
