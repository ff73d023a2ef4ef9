from typing import Annotated

from typer import Argument, Option, Typer

app = Typer()
tokens = Typer(help="Issue and revoke clients' tokens. For operators.", no_args_is_help=True)
app.add_typer(tokens, name="tokens")

Name = Annotated[str, Argument(metavar="NAME", help="Who owns the jobs: a lab or a pipeline.")]


@tokens.command()
def issue(
    name: Name,
    replace: Annotated[
        bool, Option("--replace", help="Revoke the name's present token; its jobs stay.")
    ] = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from topmast.facility.administration import with_tokens

    print(with_tokens(lambda known: known.issue(name, replace)))


@tokens.command()
def revoke(name: Name) -> None:
    """Refuse a token from its next call on."""
    from topmast.facility.administration import with_tokens

    with_tokens(lambda known: known.revoke(name))


@tokens.command("list")
def list_tokens() -> None:
    """Show each token's name, and when it was issued."""
    from topmast.facility.administration import with_tokens

    for name, issued in with_tokens(lambda known: known.issued()).items():
        print(f"{name:40} {issued:%Y-%m-%d %H:%M} UTC")
