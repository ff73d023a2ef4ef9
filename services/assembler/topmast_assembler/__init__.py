"""From libraries of fragments to one consistent model."""
