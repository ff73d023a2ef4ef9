"""Fetching from EMDB and the AlphaFold database. Only a client does this, never a server."""

import hashlib
import json
import os
import re
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from xml.etree import ElementTree

import gemmi
import pooch
from requests.exceptions import ChunkedEncodingError, HTTPError

from topmast_core.errors import InputError, TopmastError
from topmast_core.files.atomic import atomic_path
from topmast_core.maps.mrc import read_grid
from topmast_core.sequences.spelling import letter_of
from topmast_core.structure.reading import parse

EMDB_URL = "https://ftp.ebi.ac.uk/pub/databases/emdb/structures"
ALPHAFOLD_URL = "https://alphafold.ebi.ac.uk"
CACHE_FORMAT = "v1"  # a folder for each site, named by a hash of its address
PATIENCE = 60  # seconds of silence

Parsed = TypeVar("Parsed")


def emdb_map(number: str) -> Path:
    site, name = _site("TOPMAST_EMDB_URL", EMDB_URL), f"emd_{number}.map.gz"
    if not (path := _cache(site) / name).exists():
        with atomic_path(path) as scratch:
            _download(f"{site}/EMD-{number}/map/{name}", scratch, f"EMDB has no EMD-{number}.")
            read_grid(scratch, f"EMD-{number}", voxel_size=1.0)  # a proxy's page must not be kept
    return path


def emdb_sequences(number: str) -> Path | None:
    """None if the entry states no sequence, as many older ones do not."""
    site = _site("TOPMAST_EMDB_URL", EMDB_URL)
    if not (path := _cache(site) / f"emd_{number}_sequences.fasta").exists():
        url = f"{site}/EMD-{number}/header/emd-{number}-v30.xml"
        with atomic_path(path) as scratch:
            _download(url, scratch, f"EMDB has no EMD-{number}.")
            scratch.write_text(_understood(_fasta_of_header, scratch, url), "utf-8")
    return path if path.stat().st_size else None


def alphafold_model(accession: str) -> Path:
    """One file, with a chain for each fragment if the protein was predicted in several.

    Their addresses are asked for, since they change with each release.
    """
    site = _site("TOPMAST_ALPHAFOLD_URL", ALPHAFOLD_URL)
    if not (path := _cache(site) / f"{accession}_all_fragments.cif").exists():
        url = f"{site}/api/prediction/{accession}"
        absent = f"The AlphaFold database has no model of {accession}."
        with atomic_path(path) as scratch:
            _download(url, scratch, absent)
            if not (models := _understood(lambda file: _model_urls(file, accession), scratch, url)):
                raise InputError(absent)
            fragments = []
            for model in models:
                _download(model, scratch, f"The AlphaFold database lists {model}, but lacks it.")
                fragments.append(parse(scratch, accession))
            if len(fragments) > 1:
                scratch.write_text(_joined(fragments).make_mmcif_block().as_string(), "utf-8")
    return path


def _joined(fragments: list[gemmi.Structure]) -> gemmi.Structure:
    model = gemmi.Model(1)
    for fragment in fragments:
        for chain in fragment[0]:
            model.add_chain(chain, unique_name=True)
    joined = gemmi.Structure()
    joined.name = "fragments"
    joined.add_model(model)
    joined.assign_subchains(force=True)
    joined.setup_entities()
    return joined


def _fasta_of_header(header: Path) -> str:
    root, records = ElementTree.parse(header).getroot(), []
    if root.tag != "emd":
        raise ValueError(root.tag)
    for protein in root.iter("protein_or_peptide"):
        text = "".join(protein.findtext("sequence/string", "").split())
        # Modified and unknown residues are written out, as in (MSE) and (UNK).
        if (letters := re.sub(r"\((\w+)\)", lambda name: letter_of(name[1]), text)).strip("X"):
            records.append(f">{' '.join(protein.findtext('name', '').split())}\n{letters}\n")
    for strand in (*root.iter("rna"), *root.iter("dna")):
        text = "".join(strand.findtext("sequence/string", "").split())
        if (letters := re.sub(r"\((\w+)\)", _base_of, text)).strip("N"):
            name = " ".join(strand.findtext("name", "").split())
            records.append(f">{name} ({strand.tag.upper()})\n{letters}\n")
    return "".join(records)


def _base_of(component: re.Match[str]) -> str:
    """DNA is written out, as in (DA), and so are modified bases."""
    letter = gemmi.find_tabulated_residue(component[1]).one_letter_code.upper()
    return letter if letter in "ACGTU" else "N"


def _model_urls(answer: Path, accession: str) -> list[str]:
    """The answer lists a protein's isoforms too."""
    entries = json.loads(answer.read_bytes())
    return list(dict.fromkeys(e["cifUrl"] for e in entries if e["uniprotAccession"] == accession))


def _understood(parse: Callable[[Path], Parsed], file: Path, url: str) -> Parsed:
    try:
        return parse(file)
    except (ValueError, TypeError, KeyError, ElementTree.ParseError) as error:
        raise TopmastError(f"{url} gave an answer that is not understood.") from error


def _site(variable: str, default: str) -> str:
    return (os.environ.get(variable) or default).rstrip("/")


def _cache(site: str) -> Path:
    root = Path(os.environ.get("TOPMAST_DOWNLOADS") or "~/.cache/topmast/downloads").expanduser()
    folder = root / CACHE_FORMAT / hashlib.sha256(site.encode()).hexdigest()[:12]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TopmastError(f"{root} cannot hold downloads; set TOPMAST_DOWNLOADS.") from error
    return folder


def _download(url: str, path: Path, absent: str) -> None:
    if urlsplit(url).scheme not in ("http", "https"):
        raise TopmastError(f"{url} is not a web address.")
    # The system's certificates, which hold an institute's own, and not those of requests.
    trusted = ssl.get_default_verify_paths().cafile or True
    download = pooch.HTTPDownloader(chunk_size=2**20, timeout=PATIENCE, verify=trusted)
    try:
        download(url, str(path), None)
    except ChunkedEncodingError as error:
        raise TopmastError(f"{url} cannot be fetched: the download was cut short.") from error
    except OSError as error:
        if isinstance(error, HTTPError) and getattr(error.response, "status_code", None) == 404:
            raise InputError(absent) from error
        raise TopmastError(f"{url} cannot be fetched: {_first_cause(error)}.") from error


def _first_cause(error: BaseException) -> BaseException:
    """Such as a refused connection, which requests wraps in three errors of its own."""
    return _first_cause(error.__context__) if error.__context__ else error
