"""Models of any chemistry: the one type that holds them, their files, bonds and clashes."""
