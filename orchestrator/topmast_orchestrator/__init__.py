"""The protocol as a state machine, and what drives it."""
