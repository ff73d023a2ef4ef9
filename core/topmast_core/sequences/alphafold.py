"""AlphaFold 3's input JSON: one job for the program, or a list of jobs for AlphaFold Server."""

import json
from collections.abc import Iterator
from typing import Any

from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.spelling import entries_of

IS_NUCLEIC = {  # by each dialect's name for a polymer
    **dict.fromkeys(("protein", "proteinChain"), False),
    **dict.fromkeys(("rna", "dna", "rnaSequence", "dnaSequence"), True),
}


def alphafold_entries(text: str, file_name: str) -> Iterator[Entry]:
    try:
        jobs = json.loads(text)
        for job in jobs if isinstance(jobs, list) else [jobs]:
            yield from _polymers(job, file_name)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file_name} is not valid JSON: {error}.") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file_name} is JSON, but not AlphaFold 3's input, which lists 'sequences'."
        ) from error


def _polymers(job: dict[str, Any], file_name: str) -> Iterator[Entry]:
    for number, molecule in enumerate(job["sequences"], 1):
        for kind in IS_NUCLEIC.keys() & molecule.keys():
            polymer = molecule[kind]
            chains = polymer.get("id", number)
            chains = ", ".join(chains) if isinstance(chains, list) else chains
            name = polymer.get("description") or f"{job.get('name') or ''} {chains}".strip()
            for entry in entries_of(name.strip(), polymer["sequence"], f"{name} in {file_name}", 1):
                yield entry._replace(stated_nucleic=IS_NUCLEIC[kind])
