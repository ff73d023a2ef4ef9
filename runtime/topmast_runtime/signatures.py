"""A stage's signature is its API: shown to clients, and their calls checked against it."""

import inspect
import re
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from topmast_core.errors import InputError
from topmast_core.stage import find_stage
from topmast_runtime.child_protocol import Description


def describe(name: str) -> Description:
    stage = find_stage(name)
    signature = re.sub(r"\b([a-z_]+\.)+(?=[A-Z])", "", str(inspect.signature(stage)))
    return Description(name=name, signature=signature, description=inspect.getdoc(stage) or "")


def checked(name: str, arguments: list[Any], options: dict[str, Any]) -> inspect.BoundArguments:
    """The call with its values as the stage declares them; JSON's 3.0 becomes 3, say."""
    stage = find_stage(name)
    signature = inspect.signature(stage)
    # Or JSON could be validated into a `SourceFile`, with a path of the client's choosing.
    allowed = {p.name for p in signature.parameters.values() if p.kind is p.KEYWORD_ONLY}
    if strangers := sorted(options.keys() - allowed):
        raise InputError(f"{strangers[0]!r} is not an option of {name}.")
    try:
        call = signature.bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"{name}{describe(name).signature}: {error}.") from error
    types = get_type_hints(stage)
    for parameter, value in call.arguments.items():
        try:
            call.arguments[parameter] = TypeAdapter(types[parameter]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{name}, {parameter}: {error.errors()[0]['msg']}.") from error
    return call
