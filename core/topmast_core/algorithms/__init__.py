"""Numerical tools that know nothing of maps or of chemistry."""
