"""Passing deposited complexes through Topmast's reader and writer, and on to other programs."""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import gemmi
import numpy as np
from biotite.structure.io import pdbx
from coot import in_coot

from topmast_core.files.source_file import SourceFile
from topmast_core.structure.reading import read_structure
from topmast_core.structure.writing import to_mmcif

LINKED = 2.3  # Å. The corpus has no links, so all atoms this close are stated to have one.
COUNT_ATOMS = """
answer = []
for path in given:
    molecule = coot.read_coordinates(path)
    answer.append(coot.get_number_of_atoms(molecule))
    coot.close_molecule(molecule)
"""


def entries(shard: Path, step: int = 1) -> Iterator[gemmi.Structure]:
    """Those of one of the corpus's files. Numbers that repeat get insertion codes."""
    data = dict(np.load(shard))
    for index in range(0, len(data["ids"]), step):
        entry, seen = gemmi.Structure(), Counter()
        entry.name, model = str(data["ids"][index]), entry.add_model(gemmi.Model(1))
        for row in range(*data["residue_start"][index : index + 2]):
            chain, number = str(data["chain"][row]), int(data["residue_number"][row])
            residue = _residue(data, row)
            repeats = seen[chain, number]
            residue.seqid = gemmi.SeqId(
                number, chr(ord("A") + (repeats - 1) % 26) if repeats else " "
            )
            seen[chain, number] += 1
            (model.find_chain(chain) or model.add_chain(chain)).add_residue(residue)
        entry.setup_entities()
        _state_links(entry)
        yield entry


def _residue(data: dict, row: int) -> gemmi.Residue:
    residue, own = gemmi.Residue(), slice(*data["atom_start"][row : row + 2])
    residue.name, residue.het_flag = (
        str(data["residue_name"][row]),
        "AH"[int(data["kind"][row] > 2)],
    )
    xyz = (data["anchor"][row] + 0.01 * data["offset"][own]).round(3)
    columns = data["atom_names"][data["atom_name"][own]], data["element"][own], xyz, data["b"][own]
    for name, element, position, b_factor in zip(*(c.tolist() for c in columns), strict=True):
        atom = gemmi.Atom()
        atom.name, atom.element = name, gemmi.Element(element)
        atom.pos, atom.b_iso = gemmi.Position(*position), b_factor
        residue.add_atom(atom)
    return residue


def _state_links(entry: gemmi.Structure) -> None:
    search = gemmi.ContactSearch(LINKED)
    search.ignore = gemmi.ContactSearch.Ignore.AdjacentResidues
    for number, contact in enumerate(
        search.find_contacts(gemmi.NeighborSearch(entry, 4).populate())
    ):
        link = gemmi.Connection()
        link.name, link.type, link.asu = f"c{number}", gemmi.ConnectionType.Covale, gemmi.Asu.Same
        link.partner1, link.partner2 = (
            gemmi.make_address(end.chain, end.residue, end.atom)
            for end in (contact.partner1, contact.partner2)
        )
        entry.connections.append(link)


def sites(parsed: gemmi.Structure) -> list[tuple]:
    return [
        (chain.name, r.seqid.num, r.seqid.icode.strip(), r.name, atom.name,
         atom.element.name.upper(), *atom.pos.tolist(), atom.b_iso, atom.occ, atom.altloc)
        for chain in parsed[0] for r in chain for atom in r
    ]  # fmt: skip


def links(parsed: gemmi.Structure) -> list[tuple]:
    return [
        (c.name, c.type, c.link_id, str(c.partner1), str(c.partner2)) for c in parsed.connections
    ]


def losses(given: list[gemmi.Structure], folder: Path) -> list[str]:
    """What each program finds changed, once the structures are read and written again."""
    found, paths = [], [folder / f"{number}.cif" for number in range(len(given))]
    for entry, path in zip(given, paths, strict=True):
        entry.make_mmcif_document().write_file(str(path))
        path.write_text(text := to_mmcif(read_structure(SourceFile.at(path))))
        back, expected = gemmi.read_structure_string(text), sites(entry)
        array = pdbx.get_structure(pdbx.CIFFile.read(io.StringIO(text)), model=1, altloc="all")
        tags = "chain_id", "res_id", "ins_code", "res_name", "atom_name", "element"
        named = list(zip(*(array.get_annotation(tag).tolist() for tag in tags), strict=True))
        checks = {
            "atoms, in gemmi": sites(back) == expected,
            "links, in gemmi": links(back) == links(entry),
            "atoms, in biotite": named == [site[:6] for site in expected]
            and np.allclose(array.coord, [site[6:9] for site in expected]),
        }
        found += [f"{entry.name}: {what}" for what, same in checks.items() if not same]
    counts = zip(given, in_coot(COUNT_ATOMS, paths), strict=True)
    return found + [f"{e.name}: atoms, in Coot" for e, n in counts if n != e[0].count_atom_sites()]
