"""One module for each command, or group of commands. Each has a Typer `app`."""
