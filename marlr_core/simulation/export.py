"""A simulated data set as CSV."""

from dataclasses import replace
from typing import TextIO

from marlr_core.parallel import Progress
from marlr_core.simulation.datasets import Dataset

_CHUNK = 50_000


def write_csv(dataset: Dataset, output: TextIO, progress: Progress | None = None) -> None:
    """Write a row per case. Missing is `NA`, since readers skip a row of blanks."""
    cases = dataset.recorded.shape[1]
    for start in range(0, cases, _CHUNK):
        chunk = replace(dataset, recorded=dataset.recorded[:, start : start + _CHUNK]).to_frame()
        chunk.to_csv(output, index=False, header=start == 0, na_rep="NA", lineterminator="\n")
        if progress:
            progress("Cases", start + len(chunk), cases)
