"""What molecules are made of, as data."""
