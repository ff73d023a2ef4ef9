"""How far to trust a model, and what to try for a better one."""

from typing import NamedTuple

from topmast_core.results.result import CONFIDENT_MODEL_FILE, BuildResult

_TRUST = {
    "reliable": "Look it over, then refine as usual.",
    "partly reliable": "Trust only the confident stretches; the rest may be out of place or "
    "register.",
    "unreliable": "Most of this model is probably wrong. Do not draw conclusions from it.",
}
_MORE_EFFORT = {"fast": "standard", "standard": "exhaustive"}
_DATABASE = "--database proteome.fasta"


class Advice(NamedTuple):
    text: str
    typed: str  # the option or file that ends the sentence


def trust_in_words(result: BuildResult) -> str:
    if not result.sequenced:
        return "The amino acids are guesses, so trust only the backbone, where it is clear."
    return _TRUST[result.verdict]


def advice(result: BuildResult) -> list[Advice]:
    """Never what this build has tried already."""
    poor = result.verdict != "reliable"
    found = []
    if poor and CONFIDENT_MODEL_FILE in result.files:
        found.append(Advice("Work from the part that can be trusted:", CONFIDENT_MODEL_FILE))
    if result.settings.get("refiner") == "none":
        found.append(Advice("Add the side chains, and refine:", "--refiner built-in"))
    if result.settings.get("method") == "mainmast":  # which takes none of the options below
        return (
            [*found, Advice("Let the networks read the map:", "--method deep")] if poor else found
        )
    if "database" not in result.inputs:
        found += _on_identity(result)
    return found + (_on_a_poor_map(result) if poor else [])


def _on_identity(result: BuildResult) -> list[Advice]:
    if not result.sequenced:
        text = "Name the proteins by searching the organism's sequences:"
    elif result.sequence_match in ("relative", "unconfirmed"):
        text = "Check that the FASTA is the specimen's own, or search its organism's sequences:"
    elif any(protein.chains and not protein.given for protein in result.proteins):
        text = "Name the chains that match none of the sequences:"
    else:
        return []
    return [Advice(text, _DATABASE)]


def _on_a_poor_map(result: BuildResult) -> list[Advice]:
    found = []
    if result.sequenced and "predicted/0" not in result.inputs:
        text = "Give a prediction, as from AlphaFold, to guide the chain where the map is weak:"
        found.append(Advice(text, "--predicted FILE"))
    if "half/1" not in result.inputs:
        text = "Give the half maps, so that sharpening and resolution are measured:"
        found.append(Advice(text, "--half-map A --half-map B"))
    if result.sequenced and (effort := _MORE_EFFORT.get(str(result.settings.get("effort")))):
        found.append(Advice("Search for longer:", f"--effort {effort}"))
    return found
