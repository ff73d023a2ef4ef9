from grpc import StatusCode
from service.harness import refused, toy_stack, upload_bytes

from topmast_api.client import Client


def test_a_misspelt_role_is_refused_with_those_that_exist(tmp_path):
    with toy_stack(tmp_path / "stack") as stack:
        token = stack.issue_token("lab")
        with Client(stack.address(), token) as client:
            file = upload_bytes(client, b"{}")
            with refused(StatusCode.INVALID_ARGUMENT, "A build job takes: map, sequences,"):
                client.submit({"map": file, "sequence": file})
            assert not list(client.jobs())
