"""The sequences of a job, and the files that people keep them in."""
