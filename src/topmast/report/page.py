"""`report.html`: one file, which needs no network."""

import base64
import gzip
from collections.abc import Mapping
from pathlib import Path

import jinja2

from topmast.report import plots
from topmast.report.stretches import Trust, places_to_check, stretches
from topmast.report.view import PREVIEW_CONTOUR, View
from topmast.summary import FIGURES, headline, warnings
from topmast_core.files.source_file import OutputFile
from topmast_core.results.half_maps import HALF_MAPS_FILE, HalfMapResult
from topmast_core.results.hits import HITS_FILE, Hits
from topmast_core.results.quality import Quality
from topmast_core.results.result import BuildResult

HERE = Path(__file__).parent
MOST_PLACES = 100
MOST_HITS = 200


def render_page(
    result: BuildResult,
    files: Mapping[str, OutputFile],
    mmcif: str,
    view: View | None,
    command: str,
) -> str:
    halves, hits = files.get(HALF_MAPS_FILE), files.get(HITS_FILE)
    packed = {  # gzipped, for the page's script to unpack
        "molstar-js": (HERE / "molstar" / "molstar.js.gz").read_bytes(),
        "molstar-css": (HERE / "molstar" / "molstar.css.gz").read_bytes(),
        "model": _gzipped(mmcif.encode()),
    } | ({"density": _gzipped(view.preview())} if view else {})
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        result=result,
        headline=headline(result),
        warnings=warnings(result),
        places=places_to_check(result),
        halves=HalfMapResult.model_validate_json(halves.text) if halves else None,
        hits=Hits.model_validate_json(hits.text) if hits else None,
        figures=_figures(result.quality),
        command=command,
        packed={name: base64.b64encode(data).decode() for name, data in packed.items()},
        molstar_licence=(HERE / "molstar" / "LICENSE").read_text(),
        stretches=stretches,
        plots=plots,
        Trust=Trust,
        PREVIEW_CONTOUR=PREVIEW_CONTOUR,
        MOST_PLACES=MOST_PLACES,
        MOST_HITS=MOST_HITS,
    )


def _figures(quality: Quality) -> dict[str, str]:
    values = {"correlation": quality.correlation} | quality.geometry
    return {
        title: format(values[field], style)
        for field, (title, style) in FIGURES.items()
        if values.get(field) is not None
    }


def _gzipped(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=1, mtime=0)
