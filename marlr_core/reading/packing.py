"""The file inside a .gz, .bz2, .xz or .zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from marlr_core.errors import InputError
from marlr_core.reading.sheet import MAX_BYTES, Sheet, check_size, choose_table, reading

_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = "a zip archive or an Excel workbook"
_WORKBOOK_PART = re.compile(r"xl[/\\]workbook\.\w+|content\.xml", re.IGNORECASE)
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$)")
_DOCUMENT = re.compile(r"\.(pdf|docx?|rtf|html?|md|xml|rels|json|png|jpe?g|names)$", re.IGNORECASE)


def decompress(data: bytes, filename: str) -> tuple[bytes, str]:
    """The content of a compressed file, and its name. Any other file comes back as it is."""
    for signature, open_file in _COMPRESSIONS.items():
        if re.match(signature, data):
            with reading("a compressed file"), open_file(io.BytesIO(data)) as file:
                return _within_limit(file), re.sub(r"(?i)\.(gz|bz2|xz)$", "", filename)
    return data, filename


def is_archive(data: bytes) -> bool:
    """Whether this is a zip of files. A workbook is a zip too, of its parts."""
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return False
    with reading(_ZIP), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return not any(map(_WORKBOOK_PART.fullmatch, archive.namelist()))


def unzip(data: bytes, stated: str | None, sheet: Sheet) -> tuple[bytes, str]:
    """The content and name of the stated file, or else of the largest."""
    with reading(_ZIP), zipfile.ZipFile(io.BytesIO(data)) as archive:
        sizes = {
            part.filename: part.file_size
            for part in archive.infolist()
            if not (part.is_dir() or _HIDDEN.search(part.filename))
            and not _DOCUMENT.search(part.filename)
        }
        if not sizes:
            raise InputError("The file is a zip archive, or a document, with no table in it.")
        # The name of a sheet is for the workbook, where the archive holds nothing else.
        name = choose_table(sizes, stated if len(sizes) > 1 else None, "file", sheet, share=1)
        if archive.getinfo(name).flag_bits & 1:
            raise InputError("The zip archive is locked with a password. Unpack it first.")
        with archive.open(name) as file:
            return _within_limit(file), PurePosixPath(name).name


def _within_limit(file: Any) -> bytes:
    content: bytes = file.read(MAX_BYTES + 1)  # The size that a packed file states may be false.
    check_size(len(content), "The unpacked file")
    return content
