"""The errors whose messages users are meant to read."""


class BlinkError(Exception):
    """Bad input, or a run that cannot go on. Commands print the message, with no traceback, and exit with 2."""


class NothingToCheckError(BlinkError):
    """A link check has no work. `blink check run` says why, and exits with 0."""


class Refusal(Exception):
    """An HTTP request that one of blink's web apps rejects. `code` is for programs, and `message` for people."""

    def __init__(self, status: int, code: str, message: str | None = None) -> None:
        self.status, self.code = status, code
        self.message = f"{code.replace('_', ' ').capitalize()}." if message is None else message
        super().__init__(self.message)


class UnreadablePdf(Exception):
    """A PDF could not be read. The message says why, and completes "The PDF ..."."""


DAMAGED = "is damaged"  # the message for a PDF that no viewer opens
