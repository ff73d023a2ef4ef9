"""The failures that users are told about in one sentence, without a traceback."""


class TopmastError(Exception):
    """An outcome that trying again would not change."""

    exit_status = 1


class InputError(TopmastError):
    """Input that cannot be used. The message names the file and the cause."""

    exit_status = 2


class NothingBuiltError(TopmastError):
    """The input was sound, but no protein could be built in it."""
