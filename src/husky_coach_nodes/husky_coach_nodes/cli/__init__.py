"""The entry points of the package's executables."""
