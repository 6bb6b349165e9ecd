"""A saved result: a zip of one JSON document and the arrays that it refers to."""

import io
import json
import os
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from paribus.data.types import Array
from paribus.results.storage.classes import RESULTS, VERSION, classes
from paribus.results.storage.document import Encoder, UnknownContentError, decode
from paribus.results.storage.replacing import check_destination, replacing

_DOCUMENT, _FORMAT = "paribus.json", "paribus result"
_MAX_PACKING = 100
"""We compress nothing, so a file that unpacks to this many times its size is none of ours."""
_UPGRADE = "Upgrade Paribus to open it."


def save(result: object, path: str | os.PathLike[str]) -> None:
    """See `Result.save`."""
    check_destination(path := Path(path))
    encoder = Encoder()
    encoder.encode(result)
    document = {"format": _FORMAT, "version": VERSION, "objects": encoder.objects}
    with replacing(path) as scratch, ZipFile(scratch, "w") as archive:
        archive.writestr(_DOCUMENT, json.dumps(document, separators=(",", ":")))
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (2, 0), allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result that `save` wrote, in this release or an earlier one.

    It unpickles nothing, runs no code from the file and needs no model's library.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Result
        Of the class that was saved.

    Examples
    --------
    >>> import numpy as np, paribus
    >>> X = np.random.default_rng(0).normal(size=(50, 2))
    >>> paribus.Explainer(lambda rows: rows[:, 0], X).shap().save("values.paribus")
    >>> paribus.load("values.paribus").values.shape
    (50, 2, 1)
    """
    with _open(path := Path(path)) as archive:
        try:
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] != _FORMAT:
                raise ValueError(f"its format is {document['format']!r:.60}")
            if (version := document["version"]) > VERSION:
                raise UnknownContentError(f"format version {version}, and this one reads {VERSION}")
            result = decode(document["objects"], version, partial(_read_array, archive))
            if not any(type(result) is classes()[name] for name in RESULTS):
                raise ValueError("it holds no result")
        except UnknownContentError as error:
            raise ValueError(
                f"{path} is from a newer release: it has {error}. {_UPGRADE}"
            ) from None
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # whatever the file's parts made a constructor raise
            raise ValueError(f"{path} is damaged ({error!s:.200}). Save it again.") from error
    return result


def _open(path: Path) -> ZipFile:
    foreign = ValueError(f"{path} is not a Paribus result. load() reads what result.save() wrote.")
    try:
        archive = ZipFile(path)
    except BadZipFile:
        with path.open("rb") as file:
            start = file.read(30 + len(_DOCUMENT))  # a member's name follows 30 bytes of header
        if b"PK\x03\x04".startswith(start[:4]) and _DOCUMENT.encode().startswith(start[30:]):
            raise ValueError(f"{path} is cut short. Copy or save it again.") from None
        raise foreign from None
    except (NotImplementedError, UnicodeDecodeError) as error:  # in the zip's directory
        raise ValueError(f"{path} is damaged ({error}). Copy or save it again.") from None
    unpacked = sum(member.file_size for member in archive.infolist())
    if _DOCUMENT not in archive.namelist() or unpacked > _MAX_PACKING * path.stat().st_size:
        archive.close()
        raise foreign
    return archive


def _read_array(archive: ZipFile, number: int) -> Array:
    """A view of the bytes that are there, so that a header cannot claim more memory, or objects."""
    content = archive.read(f"{number:d}.npy")
    header = io.BytesIO(content)
    np.lib.format.read_magic(header)
    shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(header)
    flat = np.frombuffer(content, dtype, offset=header.tell())
    return flat.reshape(shape, order="F" if is_fortran else "C")
