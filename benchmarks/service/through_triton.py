"""`placed` for a build through the services and Triton, against the embedded run."""

import os
import tempfile
from pathlib import Path

from common import inputs_of, parser_for, planned_stack, print_table

import topmast

TRITON_ENV = Path(__file__).parents[2] / ".tools" / "triton"


def main() -> None:
    case = parser_for(__doc__).parse_args().case
    (reference,), rows, models = case.glob("reference.*"), [], set()
    with planned_stack() as stack, tempfile.TemporaryDirectory() as scratch:
        stack.add("triton", TOPMAST_TRITON_ENV=str(TRITON_ENV))
        stack.environment["TOPMAST_TRITON"] = stack.address("triton")
        with stack.add_all():
            os.environ["TOPMAST_TOKEN"] = stack.token
            for where, server in [("embedded", None), ("Triton", stack.address())]:
                folder = Path(scratch, where)
                result = topmast.build(*inputs_of(case).values(), folder, threads=1, server=server)
                assert bool(server) == any("on Triton" in notice for notice in result.notices)
                placed = topmast.evaluate(folder / "model.cif", reference).placed
                rows.append([where, f"{placed:.3f}"])
                models.add((folder / "model.cif").read_bytes())
    print_table([case.name, "placed"], rows)
    print("The models are", "identical." if len(models) == 1 else "not identical.")


if __name__ == "__main__":
    main()
