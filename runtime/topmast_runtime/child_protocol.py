"""What a worker and its child process say to each other, a line of JSON at a time."""

from topmast_runtime.messages import Call, Failure, Message, Result


class Order(Message):
    owner: str
    folder: str  # holds the inputs, and takes the result
    call: Call
    from_client: bool = False  # and not from a protocol, so its types need checking


class Description(Message):
    name: str
    signature: str
    description: str


class Greeting(Message):
    """The child's first line, once it is warm."""

    fingerprint: str
    stages: list[Description]


class Update(Message):
    """Has one field set. Any but the first two ends the order."""

    progress: float | None = None
    notice: str | None = None
    result: Result | None = None
    failure: Failure | None = None  # that another attempt would only repeat
    missing: str | None = None  # an input is not in the store
    fault: str | None = None  # anything else that went wrong
    traceback: str = ""  # with a fault, for the log
