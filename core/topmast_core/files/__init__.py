"""The files that users hand in, and those that are handed back."""
