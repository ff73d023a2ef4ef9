from topmast_toy.napping import nap, publish, read  # noqa: F401
