from google.protobuf import struct_pb2 as _struct_pb2
from topmast_api.v1 import events_pb2 as _events_pb2
from topmast_api.v1 import objects_pb2 as _objects_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListStagesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListStagesResponse(_message.Message):
    __slots__ = ("stages",)
    STAGES_FIELD_NUMBER: _ClassVar[int]
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("name", "signature", "description")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    signature: str
    description: str
    def __init__(self, name: _Optional[str] = ..., signature: _Optional[str] = ..., description: _Optional[str] = ...) -> None: ...

class Argument(_message.Message):
    __slots__ = ("file", "record", "list")
    FILE_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    file: _objects_pb2.File
    record: str
    list: ArgumentList
    def __init__(self, file: _Optional[_Union[_objects_pb2.File, _Mapping]] = ..., record: _Optional[str] = ..., list: _Optional[_Union[ArgumentList, _Mapping]] = ...) -> None: ...

class ArgumentList(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Argument]
    def __init__(self, items: _Optional[_Iterable[_Union[Argument, _Mapping]]] = ...) -> None: ...

class RunStageRequest(_message.Message):
    __slots__ = ("stage", "arguments", "options")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    stage: str
    arguments: _containers.RepeatedCompositeFieldContainer[Argument]
    options: _struct_pb2.Struct
    def __init__(self, stage: _Optional[str] = ..., arguments: _Optional[_Iterable[_Union[Argument, _Mapping]]] = ..., options: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class RunStageResponse(_message.Message):
    __slots__ = ("event", "result")
    EVENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    event: _events_pb2.JobEvent
    result: StageResult
    def __init__(self, event: _Optional[_Union[_events_pb2.JobEvent, _Mapping]] = ..., result: _Optional[_Union[StageResult, _Mapping]] = ...) -> None: ...

class StageResult(_message.Message):
    __slots__ = ("record", "facts", "seconds")
    RECORD_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    record: str
    facts: _struct_pb2.Struct
    seconds: float
    def __init__(self, record: _Optional[str] = ..., facts: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., seconds: _Optional[float] = ...) -> None: ...
