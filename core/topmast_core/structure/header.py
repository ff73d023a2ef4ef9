"""What a file says besides its molecules, which a structure carries along as mmCIF."""

import gemmi

from topmast_core.structure.structure import Structure

CELL = ("_cell", "_symmetry")
# All that holds only while the atoms stay where the file had them.
FRAME = (
    "_atom_sites", "_database_PDB_matrix", "_struct_ncs_oper", "_pdbx_struct_assembly",
    "_pdbx_struct_assembly_gen", "_pdbx_struct_assembly_prop", "_pdbx_struct_oper_list",
    "_pdbx_refine_tls", "_pdbx_refine_tls_group",
)  # fmt: skip


def header_of(parsed: gemmi.Structure) -> str:
    wanted = gemmi.MmcifOutputGroups(
        True, atoms=False, atom_type=False, chem_comp=False, conn=False, cis=False
    )
    # gemmi writes a broken table of database references for a chain that has no name.
    wanted.struct_ref = all(chain.name for chain in parsed[0])
    return parsed.make_mmcif_document(wanted).as_string()


def header_block(structure: Structure) -> gemmi.cif.Block:
    return gemmi.cif.read_string(structure.header or "data_topmast")[0]


def methods(structure: Structure) -> list[str]:
    """By which it was determined, such as "ELECTRON MICROSCOPY"."""
    return list(map(gemmi.cif.as_string, header_block(structure).find_values("_exptl.method")))


def without_cell(structure: Structure) -> Structure:
    """For a crystal's model in a map, where it has no links to its images either."""
    links = tuple(link for link in structure.links if not link.to_image)
    return _without(structure.replace(links=links), CELL)


def without_frame(structure: Structure) -> Structure:
    """For a model that is to be moved."""
    return _without(without_cell(structure), FRAME)


def _without(structure: Structure, categories: tuple[str, ...]) -> Structure:
    block = header_block(structure)
    for category in categories:
        block.find_mmcif_category(category).erase()
    return structure.replace(header=block.as_string())
