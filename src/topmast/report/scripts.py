"""Scripts that open the model in its map. They name only our own files, never the user's text."""

import numpy as np

from topmast.added_files import CHIMERAX_FILE, COOT_FILE, VIEW_MAP_FILE
from topmast.report.stretches import Trust, stretches
from topmast.report.view import View
from topmast_core.results.result import MODEL_FILE, BuildResult


def chimerax_script(result: BuildResult, view: View | None) -> str:
    """ChimeraX runs a command file in that file's folder."""
    lines = [
        f"# From any folder, with no model open yet: chimerax {CHIMERAX_FILE}",
        *(f"# {trust.colour}: {trust.meaning}" for trust in Trust if trust is not Trust.MISSING),
        f"open {MODEL_FILE}",
    ]
    for protein in result.molecules:
        for chain in protein.chains:
            ranges: dict[Trust, list[str]] = {}
            for stretch in stretches(protein, chain):
                ranges.setdefault(stretch.trust, []).append(f"{stretch.first}-{stretch.last}")
            ranges.pop(Trust.MISSING, None)
            lines += [f"color #1/{chain.name}:{','.join(r)} {t.colour}" for t, r in ranges.items()]
    if view:
        lines.append(f"open {VIEW_MAP_FILE}")
        lines.append(f"volume #2 step 1 level {view.contour:.5g} color gray transparency 0.7")
    return "\n".join([*lines, "view", ""])


def coot_script(atoms: np.ndarray, view: View | None) -> str:
    """Centred on the one of (atoms, 3) that is nearest their middle, which may be hollow."""
    x, y, z = atoms[np.linalg.norm(atoms - atoms.mean(0), axis=1).argmin()]
    lines = [
        f"# In this folder: coot --script {COOT_FILE}",
        "import coot",
        "",
        f'coot.handle_read_draw_molecule("{MODEL_FILE}")',
    ]
    if view:
        lines.append(f'density = coot.handle_read_ccp4_map("{VIEW_MAP_FILE}", 0)')
        lines.append(f"coot.set_contour_level_absolute(density, {view.contour:.5g})")
        lines.append("coot.set_imol_refinement_map(density)")
    return "\n".join([*lines, f"coot.set_rotation_centre({x:.2f}, {y:.2f}, {z:.2f})", ""])
