import ast
import inspect

import pytest
from grpc import StatusCode
from service.harness import refused, upload_bytes

from topmast_api.client import Client
from topmast_api.v1.stages_pb2 import StageResult
from topmast_core.encoding import decode
from topmast_core.stage import find_stage
from topmast_runtime.catalogue import services


@pytest.fixture
def toy(stack, token):
    with Client(stack.address("toy"), token) as client:
        yield client


def test_each_service_lists_the_stages_that_it_declares(stack, token):
    assert services().keys() >= {"assembler", "detector", "fitter", "refiner", "scorer", "tracer"}
    for service, declared in services().items():
        with Client(stack.address(service), token) as client:
            stages = client.stages()
        assert [stage.name for stage in stages] == declared
        for stage in stages:
            shown = ast.parse(f"def stage{stage.signature}: ...").body[0]
            real = inspect.getfullargspec(find_stage(stage.name))
            assert [each.arg for each in shown.args.args] == real.args
            assert [each.arg for each in shown.args.kwonlyargs] == real.kwonlyargs
            assert all(each.annotation for each in shown.args.args + shown.args.kwonlyargs)
            assert ast.unparse(shown.returns) == real.annotations["return"].__name__
            assert "topmast_" not in stage.signature


def test_a_stage_is_shown_with_its_types_and_its_description(toy):
    assert [(stage.name, stage.signature, stage.description) for stage in toy.stages()] == [
        ("toy.nap", "(script: Script, *, n: int) -> Nap", ""),
        ("toy.publish", "(naps: list[Nap]) -> OutputFiles", ""),
        ("toy.read", "(file: SourceFile) -> Script", "What the job is to do."),
    ]


def test_one_services_result_feeds_anothers_call(stack, token, example):
    with (
        Client(stack.address("detector"), token) as detector,
        Client(stack.address("tracer"), token) as tracer,
    ):
        density = detector.run_stage("detector.load_map", detector.upload(example[0]))
        assert decode(tracer.download(density.record)).values.ndim == 3
        detection = detector.run_stage(
            "detector.detect", detector.run_stage("detector.prepare", density)
        )
        seeds = tracer.run_stage("tracer.dense_points", detection)
        assert len(decode(tracer.download(seeds.record)).backbones) > 20


def test_options_and_lists_reach_the_stage_as_it_declares_them(toy):
    script = toy.run_stage("toy.read", upload_bytes(toy, b'{"naps": 7}'))
    assert script.facts["naps"] == 7
    naps = [toy.run_stage("toy.nap", script, n=n) for n in (4, 5)]
    files = decode(toy.download(toy.run_stage("toy.publish", naps).record)).files
    assert files[0].content.tobytes().split()[::2] == [b"4", b"5"]


def test_a_bad_call_is_refused_with_its_cause(toy):
    file = upload_bytes(toy, b"{}")
    script = toy.run_stage("toy.read", file)
    with refused(StatusCode.NOT_FOUND, "only toy.nap, toy.publish, toy.read"):
        toy.run_stage("detector.detect", script)
    with refused(StatusCode.INVALID_ARGUMENT, "missing a required"):
        toy.run_stage("toy.nap", script)
    with refused(StatusCode.INVALID_ARGUMENT, "toy.nap, n:"):
        toy.run_stage("toy.nap", script, n="many")
    with refused(StatusCode.INVALID_ARGUMENT, "instance of SourceFile"):
        toy.run_stage("toy.read", script)
    with refused(StatusCode.INVALID_ARGUMENT, "not a Topmast record"):
        toy.run_stage("toy.nap", StageResult(record=file.sha256), n=0)
    with refused(StatusCode.NOT_FOUND, "no object"):
        toy.run_stage("toy.nap", StageResult(record="0" * 64), n=0)
    with refused(StatusCode.INVALID_ARGUMENT, "is no good"):
        toy.run_stage("toy.read", upload_bytes(toy, b'{"mischief": "refuse"}'))


def test_a_file_cannot_be_given_as_an_option(toy, tmp_path):
    (tmp_path / "script").write_text("{}")
    with refused(StatusCode.INVALID_ARGUMENT, "not an option"):
        toy.run_stage("toy.read", file={"name": "", "path": str(tmp_path / "script"), "sha256": ""})
