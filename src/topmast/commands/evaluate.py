from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import topmast
from topmast import options

app = Typer()


@app.command()
def evaluate(
    model: options.ModelFile,
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="A model in the same frame.")],
    json: options.Json = False,
) -> None:
    """Compare a model with a reference, by the measures of DeepMainmast and MAINMAST."""
    from topmast.summary import tabulate

    result = topmast.evaluate(model, reference)
    print(result.model_dump_json() if json else tabulate(result.model_dump()))
