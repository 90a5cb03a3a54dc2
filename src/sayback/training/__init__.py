"""From the store to a bundle. The only package that uses PyTorch."""
