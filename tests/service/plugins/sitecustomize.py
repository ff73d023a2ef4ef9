"""On the PYTHONPATH of the test stack: adds the toy protocol, and a way to die in any stage."""

import functools
import os
import signal
import sys
from pathlib import Path


def toy(plan):
    script = plan.run("read", "toy.read", "script")
    naps = [plan.run(f"nap/{n}", "toy.nap", script, n=n) for n in range(plan.facts(script)["naps"])]
    return plan.run("publish", "toy.publish", naps)


def with_fuse(find_stage, name):
    """If $FUSES/NAME exists, the worker dies with the stage's work done but not stored."""
    stage = find_stage(name)

    @functools.wraps(stage)
    def run(*arguments, **options):
        result = stage(*arguments, **options)
        if (fuse := Path(os.environ["FUSES"], name)).exists():
            fuse.unlink()
            os.kill(os.getppid(), signal.SIGKILL)
            signal.pause()
        return result

    return run


if sys.orig_argv[-1] in ("gateway", "orchestrator"):
    from topmast_orchestrator.protocols import PROTOCOLS, JobKind
    from topmast_orchestrator.roles import Roles

    PROTOCOLS["toy"] = JobKind(toy, Roles(required=("script",)))
elif "topmast_runtime.child" in sys.orig_argv:
    from topmast_core import stage

    stage.find_stage = functools.partial(with_fuse, stage.find_stage)
