"""What a model's coordinates imply, stated for programs that do not work it out."""

import gemmi
import numpy as np
from scipy.spatial import KDTree

from topmast_core.amino_acids import ATOM_NAMES, CA, LETTERS, NAMES, C, N
from topmast_core.model import Model
from topmast_core.torsions import dihedrals

LONGEST_DISULFIDE = 2.5  # Å
WIDEST_CIS = np.radians(30)
_CYSTEINE = LETTERS.index("C")
_SG = ATOM_NAMES[_CYSTEINE].index("SG")


def annotate(structure: gemmi.Structure, model: Model, chain_names: list[str]) -> None:
    """Record disulfides and cis peptides, which refinement programs would otherwise undo."""

    def address(row: int, atom: str) -> gemmi.AtomAddress:
        number = gemmi.SeqId(int(model.number[row]), " ")
        return gemmi.AtomAddress(
            chain_names[model.chain[row]], number, NAMES[model.codes[row]], atom
        )

    cysteines = np.flatnonzero((model.codes == _CYSTEINE) & ~np.isnan(model.atoms[:, _SG, 0]))
    for pair in sorted(KDTree(model.atoms[cysteines, _SG]).query_pairs(LONGEST_DISULFIDE)):
        bond = gemmi.Connection()
        bond.name = f"disulfide{len(structure.connections) + 1}"
        bond.type, bond.asu = gemmi.ConnectionType.Disulf, gemmi.Asu.Same
        bond.partner1, bond.partner2 = (address(cysteines[end], "SG") for end in pair)
        structure.connections.append(bond)

    omega = dihedrals(np.concatenate([model.atoms[:-1, [CA, C]], model.atoms[1:, [N, CA]]], axis=1))
    for row in np.flatnonzero(model.consecutive & (np.abs(omega) < WIDEST_CIS)).tolist():
        cis = gemmi.CisPep()
        cis.partner_c, cis.partner_n, cis.model_num = address(row, ""), address(row + 1, ""), 1
        cis.reported_angle = round(float(np.degrees(omega[row])), 1)
        structure.cispeps.append(cis)
