"""From a library of fragments to one consistent model."""
