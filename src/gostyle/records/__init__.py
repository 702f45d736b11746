"""Reads files and archives into `Games`."""
