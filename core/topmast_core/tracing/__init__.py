"""What the services exchange on the way from a map to a backbone, and how it is weighed."""
