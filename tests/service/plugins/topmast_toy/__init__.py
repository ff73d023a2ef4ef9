"""A service that costs nothing to run, and misbehaves on request."""

STAGES = {name: f"topmast_toy.stages:{name}" for name in ("read", "nap", "publish")}
