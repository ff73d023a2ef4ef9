"""Rosetta-CM in the map, for sites with a licence. It has not been run against Rosetta itself."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from topmast_core.errors import TopmastError
from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import around
from topmast_core.maps.mrc import write_map
from topmast_core.structure.model import Model
from topmast_core.structure.reading import read_protein
from topmast_core.structure.stereochemistry import HAS_SLOT
from topmast_refiner.b_factors import fit_b_factors
from topmast_refiner.gapless_pdb import as_stretches, to_pdb
from topmast_refiner.gaps import IN_LOOP, with_gaps_listed
from topmast_refiner.installed import find_rosetta
from topmast_refiner.target import working_resolution

STAGES = {  # Hybridize's three score functions: weights, and the weight of the map
    "stage1": ("score3", 10),
    "stage2": ("score4_smooth_cart", 10),
    "fa": ("ref2015_cart", 35),
}
SCORE_FUNCTION = """\
    <ScoreFunction name="{}" weights="{}">
      <Reweight scoretype="atom_pair_constraint" weight="0.1"/>
      <Reweight scoretype="elec_dens_fast" weight="{}"/>
    </ScoreFunction>
"""
PROTOCOL = f"""\
<ROSETTASCRIPTS>
  <SCOREFXNS>
{"".join(SCORE_FUNCTION.format(name, *weights) for name, weights in STAGES.items())}  </SCOREFXNS>
  <MOVERS>
    <Hybridize name="rebuild" batch="1" realign_domains="0"
               {" ".join(f'{name}_scorefxn="{name}"' for name in STAGES)}>
      <Template pdb="template.pdb" cst_file="AUTO" weight="1.0"/>
    </Hybridize>
  </MOVERS>
  <PROTOCOLS>
    <Add mover="rebuild"/>
  </PROTOCOLS>
</ROSETTASCRIPTS>
"""


def rosetta(
    density: DensityMap, model: Model, *, resolution: float | None = None, seed: int = 0
) -> Model:
    """One Rosetta-CM model from an all-atom one. Of what it adds, only what has density is kept."""
    executable = find_rosetta()
    resolution = working_resolution(density, model, resolution)
    box, whole = around(density, model.points), with_gaps_listed(model)
    with TemporaryDirectory(prefix="topmast-rosetta-") as scratch:
        folder = Path(scratch)
        _write_job(folder, box, whole, resolution, seed)
        run = subprocess.run(
            [executable, "@flags"], cwd=folder, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace",
        )  # fmt: skip
        written = sorted(folder.glob("out/*.pdb"))
        if run.returncode or not written:
            said = (run.stdout.strip() or "it said nothing").splitlines()[-1]
            raise TopmastError(f"Rosetta ended with status {run.returncode} and no model: {said}")
        returned = read_protein(written[0])
    if not np.array_equal(returned.codes, as_stretches(whole).codes):
        raise TopmastError("Rosetta returned a model of another sequence than it was given.")
    atoms = np.where(HAS_SLOT[whole.codes, :, None], returned.atoms + box.origin, np.nan)
    built = whole.replace(atoms=atoms)
    supported = box.at(built.anchors) > IN_LOOP * np.median(box.at(model.anchors))
    built = built.select("residues", supported | ~np.isnan(whole.anchors[:, 0]))
    return fit_b_factors(density, built, resolution)


def _write_job(folder: Path, box: DensityMap, whole: Model, resolution: float, seed: int) -> None:
    """The map starts at zero and the model moves with it, so that no origin can be misread."""
    stretches = as_stretches(whole.replace(atoms=whole.atoms - box.origin))
    write_map(box.replace(origin=np.zeros(3)), folder / "map.mrc")
    template = stretches.select("residues", ~np.isnan(whole.anchors[:, 0]))
    (folder / "template.pdb").write_text(to_pdb(template))
    sequence = "/".join(protein.letters for protein in stretches.entities)
    (folder / "target.fasta").write_text(f">target\n{sequence}\n")
    (folder / "protocol.xml").write_text(PROTOCOL)
    (folder / "out").mkdir()
    flags = [
        "-parser:protocol protocol.xml",
        "-in:file:fasta target.fasta",
        "-edensity:mapfile map.mrc",
        f"-edensity:mapreso {resolution:.2f}",
        "-edensity:cryoem_scatterers",
        "-relax:dualspace",
        "-relax:jump_move true",
        "-default_max_cycles 200",
        "-nstruct 1",
        "-out:path:all out",
        "-run:constant_seed",
        f"-run:jran {seed % (2**31 - 1) + 1}",
    ]
    (folder / "flags").write_text("\n".join(flags) + "\n")
