"""Training the LSTM with PyTorch, in one process or under torchrun."""
