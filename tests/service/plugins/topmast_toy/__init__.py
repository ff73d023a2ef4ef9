"""A service that costs nothing to run, and misbehaves on request."""
