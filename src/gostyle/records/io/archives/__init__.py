"""One module for each archive format, imported on first use."""
