from itertools import islice
from typing import Annotated

from typer import Argument, Option, Typer

from topmast import options

app = Typer()
jobs = Typer(help="List, watch, fetch, cancel and delete jobs on a server.", no_args_is_help=True)
app.add_typer(jobs, name="jobs")

JobId = Annotated[str, Argument(metavar="JOB", help="An id from `topmast jobs list`.")]
Server = Annotated[str, Option(metavar="HOST:PORT", envvar="TOPMAST_SERVER", help="The gateway.")]


@jobs.command("list")
def list_jobs(
    server: Server,
    limit: Annotated[int, Option(min=1, help="How many, from the newest.")] = 50,
    json: options.Json = False,
) -> None:
    """Show this token's jobs, newest first."""
    from google.protobuf.json_format import MessageToJson

    from topmast.remote import connected, state_of

    with connected(server) as client:
        found = list(islice(client.jobs(limit), limit))
    if json:
        print("[" + ",\n".join(map(MessageToJson, found)) + "]")
        return
    print(f"{'JOB':29}{'KIND':8}{'STATE':11}{'TASKS':9}MAP")
    for job in found:
        tasks, name = f"{job.tasks_finished}/{job.tasks_planned}", job.inputs["map"].name
        name = name if name.isprintable() else repr(name)
        print(f"{job.id:29}{job.kind:8}{state_of(job):11}{tasks:9}{name}")


@jobs.command()
def watch(job: JobId, server: Server) -> None:
    """Show a job's progress until it ends, and exit as it did."""
    from topmast.display import showing_progress
    from topmast.remote import connected, follow

    with connected(server) as client, showing_progress() as observe:
        follow(client, job, observe)
    print(f"Job {job} succeeded.")


@jobs.command()
def fetch(
    job: JobId, out: options.Out, server: Server, overwrite: options.Overwrite = False
) -> None:
    """Write a job's result folder, waiting for the job if need be."""
    from topmast.display import showing_progress
    from topmast.remote import connected, fetch_files, follow
    from topmast.result_folder import check_fetching, write_folder

    with connected(server) as client, showing_progress() as observe:
        found = client.get(job)
        inputs = {role: (file.name, file.sha256) for role, file in found.inputs.items()}
        check_fetching(out, overwrite, found.kind, inputs)
        output = fetch_files(client, follow(client, job, observe))
    written = write_folder(output, out, overwrite)
    print(f"Wrote {len(written.files)} files to {out}")


@jobs.command()
def cancel(job: JobId, server: Server) -> None:
    """Stop a job."""
    from topmast.remote import connected, state_of

    with connected(server) as client:
        print(f"Job {job}: {state_of(client.cancel(job))}.")


@jobs.command()
def delete(job: JobId, server: Server) -> None:
    """Remove a job that has ended, with its files, from the server."""
    from topmast.remote import connected

    with connected(server) as client:
        client.delete(job)
