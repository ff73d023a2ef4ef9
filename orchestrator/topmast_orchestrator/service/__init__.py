"""The state machine driven over NATS, and the gateway in front of it."""
