"""The site's own structure predictor, which only the operator's environment can name."""

import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from topmast_core.chemistry.amino_acids import CA
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import SourceFile
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.stage import give_notice, owner
from topmast_core.structure.reading import import_model, read_protein
from topmast_core.structure.structure import Structure

CACHE_FORMAT = "v1"  # a folder of predictor's files, each named by a hash of command and sequence
FASTA_HEADER = ">A|protein"  # the form that Boltz needs. The user's header is never passed on.
TIME_LIMIT = 6 * 3600  # seconds for one protein
STDERR = 2


@dataclass(frozen=True)
class Predictor:
    command: tuple[str, ...]  # with {fasta} and {out} in some of its words
    cache: Path

    def predict(self, protein: PolymerEntity) -> Structure | None:
        """The protein's model, from the cache if it is there. A failure is only a notice."""
        key = hashlib.sha256("\0".join([*self.command, protein.letters]).encode()).hexdigest()
        cached = self.cache / CACHE_FORMAT / owner.get() / key
        try:
            if not cached.exists():
                self._run(protein.letters, cached)
            return import_model(SourceFile.at(cached)).replace(
                name=f"the site's prediction for '{protein.name}'"
            )
        except subprocess.CalledProcessError as error:
            cause = f"it exited with status {error.returncode}"
        except subprocess.TimeoutExpired:
            cause = "it ran out of time"
        except OSError as error:
            cause = f"it could not be run or cached ({error.strerror})"
        except InputError:
            cause = "it wrote no model that can be read"
        give_notice(f"The site's predictor gave nothing for '{protein.name}': {cause}.")
        return None

    def _run(self, letters: str, cached: Path) -> None:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="topmast-") as scratch:
            fasta, out = Path(scratch, "query.fasta"), Path(scratch, "out")
            fasta.write_text(f"{FASTA_HEADER}\n{letters}\n")
            out.mkdir()
            words = [
                word.replace("{fasta}", str(fasta)).replace("{out}", str(out))
                for word in self.command
            ]
            subprocess.run(
                words, stdin=subprocess.DEVNULL, stdout=STDERR, timeout=TIME_LIMIT, check=True
            )
            with atomic_path(cached) as copy:
                shutil.copyfile(_most_confident(out, letters), copy)


def _most_confident(folder: Path, letters: str) -> Path:
    """Predictors write several models, and may leave their templates beside them."""
    merits = {}
    for path in sorted([*folder.rglob("*.cif"), *folder.rglob("*.pdb")]):
        with suppress(InputError):
            model = read_protein(path)
            merits[path] = model.entities[0].letters == letters, model.b_factors[:, CA].mean()
    if not merits:
        raise InputError(f"{folder} holds no model.")
    return max(merits, key=merits.__getitem__)


def site_predictor() -> Predictor | None:
    text = os.environ.get("TOPMAST_PREDICTOR", "")
    if not text.strip():
        return None
    if "{fasta}" not in text or "{out}" not in text:
        raise TopmastError("TOPMAST_PREDICTOR must have both {fasta} and {out} in it.")
    try:
        command = tuple(shlex.split(text))
    except ValueError as error:
        raise TopmastError(f"TOPMAST_PREDICTOR is not a command: {error}.") from error
    cache = os.environ.get("TOPMAST_PREDICTOR_CACHE") or "~/.cache/topmast/predictions"
    return Predictor(command, Path(cache).expanduser())
