"""Errors, file I/O, plug-in loading and kernel compilation."""
