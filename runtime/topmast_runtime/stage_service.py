"""StageService: a service's stages, called on their own."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from google.protobuf.json_format import MessageToDict
from grpc import StatusCode

from topmast_api.v1.stages_pb2 import (
    Argument,
    ListStagesRequest,
    ListStagesResponse,
    RunStageRequest,
    RunStageResponse,
    Stage,
    StageResult,
)
from topmast_core.errors import InputError
from topmast_runtime.child_protocol import Order, Update
from topmast_runtime.event_log import make_event
from topmast_runtime.guard import CallError, caller
from topmast_runtime.messages import Call, Reference
from topmast_runtime.object_store import UPLOADS, MissingObjectError, folder_of
from topmast_runtime.stage_runner import StageFaultError, StageRunner


def _reference(argument: Argument) -> Reference:
    match argument.WhichOneof("value"):
        case "file":
            return Reference(sha256=argument.file.sha256, name=argument.file.name)
        case "record":
            return Reference(sha256=argument.record)
    raise InputError("Each argument is a file, a record, or a flat list of those.")


def _reply(stage: str, update: Update) -> RunStageResponse:
    if update.progress is not None:
        return RunStageResponse(event=make_event("progress", stage=stage, fraction=update.progress))
    if update.notice is not None:
        return RunStageResponse(event=make_event("notice", stage=stage, message=update.notice))
    if result := update.result:
        return RunStageResponse(
            result=StageResult(record=result.sha256, facts=result.facts, seconds=result.seconds)
        )
    if failure := update.failure:
        refused = failure.exit_status == InputError.exit_status
        code = StatusCode.INVALID_ARGUMENT if refused else StatusCode.FAILED_PRECONDITION
        raise CallError(code, failure.message)
    raise MissingObjectError(update.missing)


class StageService:
    def __init__(self, runner: StageRunner) -> None:
        self._runner = runner

    async def ListStages(self, request: ListStagesRequest, _: Any) -> ListStagesResponse:
        stages = (await self._runner.greeting()).stages
        return ListStagesResponse(stages=[Stage(**stage.model_dump()) for stage in stages])

    async def RunStage(self, request: RunStageRequest, _: Any) -> AsyncIterator[RunStageResponse]:
        names = [stage.name for stage in (await self._runner.greeting()).stages]
        if request.stage not in names:
            message = f"This service has no stage {request.stage!r}, only {', '.join(names)}."
            raise CallError(StatusCode.NOT_FOUND, message)
        inputs = [
            list(map(_reference, item.list.items)) if item.HasField("list") else _reference(item)
            for item in request.arguments
        ]
        call = Call(stage=request.stage, inputs=inputs, options=MessageToDict(request.options))
        owner = caller.get()
        order = Order(owner=owner, folder=folder_of(UPLOADS, owner), call=call, from_client=True)
        try:
            async with aclosing(self._runner.run(order)) as updates:
                async for update in updates:
                    yield _reply(request.stage, update)
        except StageFaultError as error:
            raise CallError(StatusCode.INTERNAL, f"{call.stage} failed because {error}.") from error
