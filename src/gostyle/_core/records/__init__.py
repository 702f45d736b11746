"""The kernels of `gostyle.records`."""
