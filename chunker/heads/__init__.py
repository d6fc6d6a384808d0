"""The PyTorch heads that training plugs into an encoder."""
