"""Which atoms of a user's structure must stay where they are, for want of restraints."""

from dataclasses import replace

import numpy as np

from topmast_core.chemistry.polymer import TRACED
from topmast_core.structure import links
from topmast_core.structure.structure import LinkKind
from topmast_core.structure.views import View


def fix_unrestrained(view: View) -> View:
    """Marks all that is not the view's, its modified residues, and those linked to anything
    but by their backbone or a disulfide. A residue whose backbone must be built is never marked.
    """
    structure, model = view.structure, view.model
    residue, residues = structure.atoms.residue, structure.residues
    own = np.isin(residue, view.rows)
    restrained = np.concatenate(
        [
            links.backbone_links(structure),
            links.disulfides(structure),
            links.stated_links(structure, (LinkKind.DISULFIDE,)),
        ]
    )
    restrained = np.sort(restrained[own[restrained].all(axis=1)])
    pairs, key = links.all_links(structure), [len(residue), 1]
    linked = residue[pairs[~np.isin(pairs @ key, restrained @ key)]]
    standard = model.polymer.components + model.polymer.deoxy_components
    held = np.isin(view.rows, linked) | ~np.isin(residues.name[view.rows], standard)
    held &= model.present[:, TRACED].all(axis=1)
    return replace(view, structure=structure.fixing(~own | np.isin(residue, view.rows[held])))
