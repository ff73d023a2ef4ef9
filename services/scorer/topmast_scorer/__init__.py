"""DAQ, DOT and ranking; comparison of a model with a reference."""
