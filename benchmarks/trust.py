"""Judge the results that accuracy.py left: errors by cause, the confident model, and calibration.

    python benchmarks/trust.py [CASE | SET]...

Also draws the two plots of docs/benchmarks.md.
"""

import json

import gemmi
import matplotlib.pyplot as plt
import numpy as np
from harness import RESULTS, ROOT, Case, cases, parser_for, print_header, print_row, referee
from scipy.spatial import KDTree

from topmast_core.chemistry.amino_acids import UNKNOWN
from topmast_core.structure.model import Model
from topmast_core.structure.reading import read_protein
from topmast_scorer.evaluation import pair_up

CAUSES = (
    "Missed point",
    "Unnamed",
    "Wrong direction",
    "Wrong link",
    "Wrong register",
    "Wrong chain",
)
BINS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97, 1.001])
IMAGES = ROOT / "docs" / "images"


def read(path) -> Model:
    return read_protein(path)


def error_causes(model: Model, reference: Model) -> list[float]:
    """The share of the reference that is lost to each of CAUSES, the first that applies."""
    ours, theirs = pair_up(model, reference)
    partner = np.full(len(reference.codes), -9)
    partner[theirs] = ours
    steps = np.stack([partner - np.roll(partner, 1), np.roll(partner, -1) - partner])
    found = partner >= 0
    wrong = found & (model.codes[partner * found] != reference.codes)
    chains = np.where(found, model.chain[partner * found], -1)
    usual = {
        c: np.bincount(chains[reference.chain == c] + 1, found[reference.chain == c]).argmax() - 1
        for c in np.unique(reference.chain)
    }
    tests = [
        ~found,
        wrong & (model.codes[partner * found] == UNKNOWN),
        wrong & (steps == -1).any(axis=0),
        wrong & (steps != 1).any(axis=0),
        wrong,
        chains != [usual[chain] for chain in reference.chain],
    ]
    cause = np.argmax([*tests, np.ones_like(found)], axis=0)
    return (np.bincount(cause, minlength=len(tests) + 1)[:-1] / len(cause)).tolist()


def calibration(case: Case, model: Model, reference: Model) -> np.ndarray:
    """(named residues, 2) confidence, and whether the residue is right."""
    block = gemmi.cif.read(str(RESULTS / case.name / "model.cif")).sole_block()
    confidence = np.array(list(block.find_values("_ma_qa_metric_local.metric_value")), float)
    ours, theirs = pair_up(model, reference)
    right = np.isin(np.arange(len(confidence)), ours[model.codes[ours] == reference.codes[theirs]])
    return np.column_stack([confidence, right])[model.codes != UNKNOWN]


def in_nucleic_acid(case: Case, model: Model) -> int | None:
    """Built Cα within 2 Å of the reference's RNA or DNA, if it has any."""
    atoms = [
        site.atom.pos.tolist()
        for site in gemmi.read_structure(str(case.reference))[0].all()
        if gemmi.find_tabulated_residue(site.residue.name).is_nucleic_acid()
    ]
    return int((KDTree(atoms).query(model.anchors)[0] < 2).sum()) if atoms else None


def plot(observed: np.ndarray, accuracy: dict[Case, float]) -> None:
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    bins = np.digitize(observed[:, 0], BINS)
    means = np.array([observed[bins == each].mean(axis=0) for each in np.unique(bins)])
    left.plot([0, 1], [0, 1], color="0.8")
    left.plot(*means.T, "o-")
    for point, count in zip(means, np.bincount(bins)[np.unique(bins)], strict=True):
        left.annotate(f"{count:,}", point, xytext=(4, -11), textcoords="offset points", fontsize=7)
    left.set(xlabel="Confidence (labels count residues)", ylabel="Right amino acid within 3 Å")
    for name in dict.fromkeys(case.set for case in accuracy):
        points = [(case.resolution, value) for case, value in accuracy.items() if case.set == name]
        right.plot(*np.transpose(points), "o", label=name)
    right.set(xlabel="Deposited resolution, Å", ylabel="aa_match", ylim=(-0.03, 1.03))
    right.legend()
    IMAGES.mkdir(exist_ok=True)
    figure.savefig(IMAGES / "confidence.png", dpi=100)


def main() -> None:
    print_header("Case", *CAUSES, "Confident `aa_match`", "`named_right`", "In RNA", "Å estimated")
    observed, accuracy, named, rightly_named, clear = [], {}, 0, 0.0, []
    for case in cases(parser_for(__doc__).parse_args().cases):
        folder = RESULTS / case.name
        accuracy[case] = referee(case.folder, folder / "model.cif")["aa_match"]
        if not (folder / "model.cif").exists():
            continue
        model, reference = read(folder / "model.cif"), read(case.reference)
        result = json.loads((folder / "result.json").read_text())
        confident = referee(case.folder, folder / "model_confident.cif")
        clear += [confident["aa_match"]] * (case.set == "clear")
        if case.zoned:
            observed.append(calibration(case, model, reference))
            named += result["models"][0]["confident_residues"]
            rightly_named += result["models"][0]["confident_residues"] * (
                confident.get("named_right") or 0
            )
        print_row(
            case.name, *error_causes(model, reference), confident["aa_match"],
            confident.get("named_right") if case.zoned else None, in_nucleic_acid(case, model),
            str(result["survey"]["resolution"]),
        )  # fmt: skip
    print(f"\nmodel_confident.cif: named_right {rightly_named / named:.3f} over {named:,} residues")
    print(f"of the zoned cases; mean aa_match {np.mean(clear):.3f} on the clear set.")
    plot(np.concatenate(observed), accuracy)


if __name__ == "__main__":
    main()
