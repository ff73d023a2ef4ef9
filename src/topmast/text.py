"""Users' text, made harmless for terminals and spreadsheets."""


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable("" if value is None else str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
