"""`report.html`: one file, which needs no network."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from topmast.activities import activity
from topmast.report import plots
from topmast.report.advice import advice, trust_in_words
from topmast.report.exports import curves_table, figures_table, guessed_fasta
from topmast.report.figures import figures
from topmast.report.stretches import RESIDUE_NAMES, Trust, places_to_check, stretches
from topmast.report.templating import fill, sources
from topmast.report.view import PREVIEW_CONTOUR, Preview, View
from topmast.summary import headline, warnings
from topmast_core.files.source_file import OutputFile
from topmast_core.results.half_maps import HALF_MAPS_FILE, HalfMapResult
from topmast_core.results.hits import HITS_FILE, Hits
from topmast_core.results.result import BuildResult

MOLSTAR = Path(__file__).with_name("molstar")
GZIP = 16 + zlib.MAX_WBITS
STYLES = "base report stage sequences print"
SCRIPTS = (  # each may use those before it as it loads
    "chains choice caption folding arrows sequences go_to places controls colours "
    "density atoms scene viewer picture"
)


def render_page(
    result: BuildResult,
    files: Mapping[str, OutputFile],
    mmcif: str,
    view: View | None,
    command: str,
) -> str:
    halves_file, hits = files.get(HALF_MAPS_FILE), files.get(HITS_FILE)
    halves = HalfMapResult.model_validate_json(halves_file.text) if halves_file else None
    preview = view.preview() if view else None
    curves, judged = plots.fsc_curves(result.quality, halves), figures(result, halves)
    return fill(
        "report.html",
        result=result,
        sequenced=result.sequenced,
        chains=[chain for protein in result.molecules for chain in protein.chains],
        headline=headline(result),
        trust_in_words=trust_in_words(result),
        warnings=warnings(result),
        advice=advice(result),
        places=places_to_check(result),
        halves=halves,
        hits=Hits.model_validate_json(hits.text) if hits else None,
        curves=curves,
        figures=judged,
        curves_table=curves_table(curves),
        figures_table=figures_table(result, judged),
        guessed_fasta=guessed_fasta(result),
        seconds=_seconds_by_activity(result),
        command=command,
        data=_for_scripts(result, preview),
        packed=_packed(mmcif, preview),
        styles=sources(STYLES, ".css"),
        scripts=sources(SCRIPTS, ".js"),
        molstar_licence=(MOLSTAR / "LICENSE").read_text(),
        stretches=stretches,
        plots=plots,
        Trust=Trust,
        PREVIEW_CONTOUR=PREVIEW_CONTOUR,
    )


def _seconds_by_activity(result: BuildResult) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for stage, seconds in result.seconds.items():
        totals[activity(stage)] += seconds
    return totals


def _for_scripts(result: BuildResult, preview: Preview | None) -> dict[str, object]:
    unused = {"chains": {"__all__": {"source"}}}
    return {
        "proteins": [each.model_dump(exclude=unused) for each in result.molecules if each.chains],
        "names": RESIDUE_NAMES,
        "trusts": [trust.key for trust in Trust],
        "density": preview.grid if preview else None,
    }


def _packed(mmcif: str, preview: Preview | None) -> dict[str, str]:
    """Gzipped and in base 64, for the page's script to unpack."""
    gzipped = {f"molstar-{k}": (MOLSTAR / f"molstar.{k}.gz").read_bytes() for k in ("js", "css")}
    gzipped["model"] = _gzipped(mmcif.encode(), zlib.Z_DEFAULT_STRATEGY)
    if preview:  # which repeats nothing but its zeros, so looking for more is a waste of time
        gzipped["density"] = _gzipped(preview.levels, zlib.Z_RLE)
    return {name: base64.b64encode(data).decode() for name, data in gzipped.items()}


def _gzipped(data: bytes, strategy: int) -> bytes:
    packer = zlib.compressobj(level=1, wbits=GZIP, strategy=strategy)
    return packer.compress(data) + packer.flush()
