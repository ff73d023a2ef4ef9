"""The Python API. Each function does what the command of the same name does."""
