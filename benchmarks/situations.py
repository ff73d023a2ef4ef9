"""Builds from wrong sequences and of poor maps: what is claimed, and how much of it is right.

python benchmarks/situations.py [SITUATION]...
"""

import argparse
import json
import runpy
import shutil
from statistics import fmean

from harness import DATA, RESULTS, measured, print_header, print_row, referee

FIVE = ("20026_apoferritin", "6272_vp6", "6555_circovirus", "5778_trpv1", "5925_mavs")
CASES = {
    "wrong_protein": (*FIVE[1:4], "6770_nav_beta1"),
    "homologue": FIVE[1:4],
    "mutant": FIVE[:3],
    "missing_protein": ("2513_hydrogenase", "3240_secretase"),
    "at_5": FIVE,
    "at_6": FIVE,
}
SEED = 1  # the constants were chosen on 0


def claims(situation: str, name: str) -> list[object]:
    case = RESULTS / "situations" / f"{situation}_{name}"
    shutil.rmtree(case, ignore_errors=True)
    make = runpy.run_path(str(DATA / "tools" / "situations.py"))["make"]
    make(situation, DATA / "maps" / name, case, SEED)
    measured("build", next(case.glob("map.mrc*")), case / "given.fasta", "-o", out := case / "out")
    if not (out / "result.json").exists():
        return ["nothing built", *[None] * 7]
    result = json.loads((out / "result.json").read_text())
    chains = [chain for each in result["proteins"] if each["given"] for chain in each["chains"]]
    confidences = [value for chain in chains for value in chain["confidence"]]
    return [
        result["verdict"],
        result["sequence_match"],
        max((chain["identity"] for chain in chains if chain["identity"]), default=None),
        sum(len(chain["changed"]) for chain in chains),
        fmean(confidences) if confidences else None,
        referee(case, out / "model.cif")["named_right"],
        result["models"][0]["confident_residues"],
        referee(case, out / "model_confident.cif").get("named_right"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("situations", nargs="*", default=list(CASES))
    print_header(
        "Situation", "Case", "Verdict", "`sequence_match`", "Identity", "Changes listed",
        "Mean confidence", "Names right", "Confident", "Of those, right",
    )  # fmt: skip
    for situation in parser.parse_args().situations:
        for name in CASES[situation]:
            print_row(f"`{situation}`", f"`{name}`", *claims(situation, name))


if __name__ == "__main__":
    main()
