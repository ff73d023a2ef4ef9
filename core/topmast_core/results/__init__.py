"""What `result.json` and its companions hold."""
