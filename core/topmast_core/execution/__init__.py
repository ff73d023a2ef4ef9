"""How stages use the machine: threads, compiled loops, and the job's weights."""
