"""A file's cells as written, before any is taken for missing or merged with another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from marlr_core.errors import InputError

MAX_BYTES = 200 * 2**20
MAX_FILE_COLUMNS = 10_000
# As many as the largest text file holds. Compressed formats can hide far more in fewer bytes.
MAX_CELLS = MAX_BYTES // 2

Positions = NDArray[np.signedinteger]


@dataclass(frozen=True)
class RawColumn:
    """Row i holds `texts[codes[i]]`, so that work on a spelling is done once for all its rows."""

    name: str
    texts: pa.Array
    codes: Positions
    declared_missing: tuple[str, ...] = ()
    ordered: bool = False

    @classmethod
    def from_cells(cls, name: str, cells: pa.ChunkedArray) -> Self:
        coded = cells.dictionary_encode()
        wide = pa.dictionary(pa.int32(), coded.type.value_type, coded.type.ordered)
        coded = coded.cast(wide).combine_chunks()
        texts = pa.concat_arrays([coded.dictionary.cast(pa.string()), pa.array([""])])
        codes = coded.indices.fill_null(len(texts) - 1).to_numpy()
        return cls(name, texts, narrow(codes, len(texts)), ordered=coded.type.ordered)

    def cell(self, row: int) -> str:
        return str(self.texts[int(self.codes[row])].as_py()).strip()


@dataclass(frozen=True)
class Sheet:
    """`notes` tell the user of every guess. `separator` is None unless the file is text."""

    columns: Sequence[RawColumn]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    sheet_names: tuple[str, ...] = ()


def narrow(codes: Positions, size: int) -> Positions:
    """The same codes in the smallest type that also holds -1."""
    return codes.astype(np.min_scalar_type(-size - 1))


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES >> 20} MB. "
            "Save only the columns to test, or one row per distinct case with a count column."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_FILE_COLUMNS:
        raise InputError(
            f"The file has more columns than the limit of {MAX_FILE_COLUMNS:,}. "
            "Save only the columns to test."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Save only the rows and columns to test."
        )
