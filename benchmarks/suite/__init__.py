"""The cases that pytest-benchmark and asv both run."""
