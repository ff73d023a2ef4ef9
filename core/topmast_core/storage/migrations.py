"""From the fields that a record had when it was stored to those that it has now.

When a record loses or renames a field, or gains one without a default, append a step to its tag's
list. A record is stored with the number of steps that its tag had then, and takes the later ones.
"""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]  # records among them are already today's
Migration = Callable[[Fields], Fields]


def renamed(**new_names: str) -> Migration:
    """`renamed(old="new")`."""
    return lambda fields: {new_names.get(name, name): value for name, value in fields.items()}


def _as_structure(fields: Fields) -> Fields:
    from topmast_core.storage import released_structures  # which loads gemmi and SciPy

    return dict(released_structures.as_structure(fields))


MIGRATIONS: dict[str, list[Migration]] = {
    "sequences": [renamed(proteins="entities")],
    "model": [renamed(proteins="entities", chain_protein="chain_entity")],
    "fragments": [renamed(protein="entity")],
    "template": [renamed(protein="entity")],
    "readings": [renamed(amino_log_probability="letter_log_probability", near_ca="near_anchor")],
    "structure": [_as_structure],
}


def version_of(tag: str) -> int:
    return len(MIGRATIONS.get(tag, []))


def migrated(tag: str, version: int, fields: Fields) -> Fields:
    if not 0 <= version <= version_of(tag):
        raise ValueError(f"its {tag} was written by a later release")
    for migration in MIGRATIONS.get(tag, [])[version:]:
        fields = migration(fields)
    return fields
