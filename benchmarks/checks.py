"""Measure the checks on maps and models, by giving them ones that are wrong or hold no protein.

python benchmarks/checks.py [CASE | SET]... [--only hand|voxel|scale|register|empty|uneven]
"""

import runpy
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import DATA, ROOT, Case, cases, parser_for, print_header, print_row, referee
from scipy.spatial.distance import pdist

import topmast
from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.sequences.entities import Sequences
from topmast_core.structure.reading import import_model, read_protein
from topmast_core.structure.views import protein_of
from topmast_detector.model_reading import read_model
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_detector.survey import survey
from topmast_detector.training.simulator import simulate_detergent, simulate_noise
from topmast_fitter.sequence_matching import align_chains
from topmast_scorer.validation import readable, suspect_stretches

STRETCH = 20  # residues
SPANS = (12, 22)  # Å; shorter ones are idealised by the detector, and longer ones cross hinges
EMPTY_MAPS = 20


def hand(chosen: list[Case]) -> None:
    print_header("Case", "As given", "Evidence", "Mirrored", "Evidence")
    for case in chosen:
        maps = (load_map(SourceFile.at(case.map), flip=flip) for flip in (False, True))
        calls = [survey(prepare(density), hand="auto") for density in maps]
        print_row(
            case.name, *(v for call in calls for v in (call.hand, f"{call.hand_evidence:.1f}"))
        )


def voxel(chosen: list[Case]) -> None:
    print_header("Case", "Voxel, Å", "Suggested when given 2% less", "as it is", "2% more")
    for case in chosen:
        true = float(read_map(SourceFile.at(case.map)).voxel_size.mean())
        with tempfile.TemporaryDirectory() as folder:
            results = [
                topmast.build(
                    case.map, case.fasta, folder, voxel_size=true * scale, overwrite=True,
                    effort="fast", refiner="none",
                )
                for scale in (0.98, 1, 1.02)
            ]  # fmt: skip
        print_row(case.name, true, *(result.voxel_size.suggested or "none" for result in results))


def scale(_: list[Case]) -> None:
    """A prediction knows nothing of the map, so it is an independent ruler for the voxel size."""
    print_header("Map", "Voxel, Å", "Suggested", "By the prediction")
    for predicted in sorted(DATA.glob("*/*/predicted.pdb")):
        case = predicted.parent
        with tempfile.TemporaryDirectory() as folder:
            check = topmast.build(
                case / "map.mrc.gz", case / "sequence.fasta", folder, refiner="none"
            ).voxel_size
            model = read_protein(Path(folder) / "model.cif")
        first = model.select("residues", model.chain == 0)
        sequences = Sequences(entities=(model.entities[model.chain_entity[0]],))
        template, *_ = align_chains(import_model(SourceFile.at(predicted)), sequences, 0)
        _, own, theirs = np.intersect1d(first.number - 1, template.position, return_indices=True)
        built, true = pdist(first.anchors[own]), pdist(template.anchors[theirs])
        ratio = np.median((built / true)[(true > SPANS[0]) & (true < SPANS[1])])
        print_row(case.name, check.used, check.suggested or "none", float(check.used / ratio))


def register(chosen: list[Case]) -> None:
    """A shifted stretch counts as flagged if half of it is, an untouched one if any of it is."""
    print_header("Case", "Stretches", "Flagged when shifted by 1 to 4", "Flagged untouched")
    totals = np.zeros(3)
    for case in chosen:
        density, imported = (
            load_map(SourceFile.at(case.map)),
            import_model(SourceFile.at(case.reference)),
        )
        model = readable(density, imported)
        readings = read_model(prepare(density), model)
        entity = protein_of(imported)
        residues = entity.structure.residues
        rows = np.searchsorted(entity.rows, np.arange(len(residues.name)))
        by_row = residues.replace(number=rows, insertion=np.full(len(rows), ""))
        numbered = replace(entity, structure=entity.structure.replace(residues=by_row))

        def flagged(
            codes: np.ndarray, rows: np.ndarray, numbered=numbered, readings=readings
        ) -> np.ndarray:
            """(rows,) when one chain is given these amino acids, in its sequence too."""
            chain = numbered.model.replace(codes=codes).select("residues", rows)
            entity = chain.entities[chain.chain_entity[chain.chain[0]]]
            letters = np.array(list(entity.letters))
            letters[chain.number - 1] = np.array(list(LETTERS + "X"))[chain.codes]
            chain = chain.replace(
                entities=(entity.replace(letters="".join(letters)),),
                chain_entity=[0],
                chain=0 * rows,
            )
            alone = replace(numbered, model=chain, chains=numbered.chains[:1])
            flags = np.zeros(len(rows), bool)
            for stretch in suspect_stretches(alone, readings.select("residues", rows)):
                flags[int(stretch.first) : int(stretch.last) + 1] = True
            return flags

        counts, rng = np.zeros(3), np.random.default_rng(0)
        for rows in groups(model.chain):
            untouched = flagged(model.codes, rows)
            for start in range(4, len(rows) - STRETCH - 4, STRETCH):
                span = np.arange(start, start + STRETCH)
                codes = model.codes.copy()
                codes[rows[span]] = model.codes[
                    rows[span + rng.choice([-4, -3, -2, -1, 1, 2, 3, 4])]
                ]
                counts += (1, flagged(codes, rows)[span].mean() >= 0.5, untouched[span].any())
        print_row(case.name, int(counts[0]), *(counts[1:] / counts[0]))
        totals += counts
    print_row("**all**", int(totals[0]), *(totals[1:] / totals[0]))


def empty(_: list[Case]) -> None:
    """Simulated maps of nothing, each with a sequence to tempt the builder."""
    print_header("Simulated", "Maps", "With a model", "Residues", "Confident")
    for name, simulate in {"noise": simulate_noise, "detergent": simulate_detergent}.items():
        built = []
        for seed in range(EMPTY_MAPS):
            values = simulate(64, np.random.default_rng(seed))
            density = DensityMap(values=values, origin=np.zeros(3), voxel_size=np.ones(3))
            with tempfile.TemporaryDirectory() as folder, suppress(topmast.NothingBuiltError):
                write_map(density, path := Path(folder) / "map.mrc")
                best = topmast.build(
                    path, ROOT / "examples/simulated/sequence.fasta", folder
                ).models[0]
                built.append((1, best.residues, best.confident_residues))
        print_row(name, EMPTY_MAPS, *np.reshape(built, (-1, 3)).sum(axis=0, dtype=int))


def uneven(chosen: list[Case]) -> None:
    """`placed` when half of the map is ten times weaker, and when it has a gold label."""
    make = runpy.run_path(str(DATA / "tools" / "situations.py"))["make"]
    print_header("Case", "Untouched", "Composite", "Gold")
    for case in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            made = [make(name, case.folder, Path(scratch, name)) for name in ("composite", "gold")]
            placed = []
            for number, folder in enumerate([case.folder, *made]):
                out = Path(scratch, str(number))
                with suppress(topmast.NothingBuiltError):
                    topmast.build(next(folder.glob("map.mrc*")), case.fasta, out)
                placed.append(referee(folder, out / "model.cif")["placed"])
        print_row(case.name, *placed)


CHECKS = {
    "hand": (hand, ["clear", "hard"]),
    "voxel": (voxel, ["clear"]),
    "scale": (scale, []),
    "register": (register, ["clear"]),
    "empty": (empty, []),
    "uneven": (uneven, ["clear"]),
}

if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=CHECKS)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else CHECKS:
        check, usual = CHECKS[name]
        check(cases(arguments.cases or usual))
