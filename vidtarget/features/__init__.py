"""One module per feature kind, listed in `registry`."""
