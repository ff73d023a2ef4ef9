"""What lets a stored record outlive the code that wrote it."""
