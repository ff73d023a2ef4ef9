import gc
import os
import signal
import sys
import time

from topmast_core.errors import InputError, NothingBuiltError
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.record import Record
from topmast_core.stage import give_notice, owner, report_progress


class Script(Record):
    naps: int = 1
    seconds: float = 0
    mischief: str = ""
    ballast: int = 0  # characters in each nap's facts

    def facts(self):
        return {"naps": self.naps}


class Nap(Record):
    line: str
    ballast: int

    def facts(self):
        return {"ballast": "x" * self.ballast}


def read(file: SourceFile) -> Script:
    """What the job is to do."""
    script = Script.model_validate_json(file.path.read_bytes())
    give_notice(f"Read {file.name}.")
    match script.mischief:
        case "refuse":
            raise InputError(f"{file.name} is no good.")
        case "nothing":
            raise NothingBuiltError("Nothing there.")
        case "raise":
            raise ZeroDivisionError("a bug")
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "ramble":
            give_notice("å" * 2_000_000)
            raise InputError("å" * 2_000_000)
        case "interpreter":
            give_notice(f"{sys.getswitchinterval()} {gc.get_freeze_count()}")
        case "owner":
            give_notice(owner.get())
        case "environment":
            give_notice(" ".join(os.environ))
    return script


def nap(script: Script, *, n: int) -> Nap:
    print("Stages may print.")
    report_progress(0.5)
    time.sleep(script.seconds)
    return Nap(line=f"{n} {os.getppid()}\n", ballast=script.ballast)


def publish(naps: list[Nap]) -> OutputFiles:
    text = "".join(nap.line for nap in naps)
    return OutputFiles(files=(OutputFile.of_text("naps/all.txt", text),))
