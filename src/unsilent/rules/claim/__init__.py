"""What the model said, set against what its tools showed."""
