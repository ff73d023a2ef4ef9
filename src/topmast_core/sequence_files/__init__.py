"""The formats in which people keep sequences. `formats.read_entries` reads any of them."""
