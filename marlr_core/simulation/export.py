"""A simulated data set as CSV."""

import re
from dataclasses import replace
from typing import TextIO

from marlr_core.parallel import Progress
from marlr_core.simulation.datasets import Dataset

_CHUNK = 50_000
# What a spreadsheet would calculate. Levels such as "-1" and "+ve" are left as they are.
_FORMULA = re.compile(r"[=@]|[+-].+[-+*/^&(|!]")


def write_csv(dataset: Dataset, output: TextIO, progress: Progress | None = None) -> None:
    """Write a row per case. Missing is `NA`, since readers skip a row of blanks."""
    network = dataset.network
    structure = replace(network.structure, names=as_text(network.names))
    network = replace(network, structure=structure, levels=tuple(map(as_text, network.levels)))
    cases = dataset.recorded.shape[1]
    for start in range(0, cases, _CHUNK):
        chunk = Dataset(network, (), dataset.recorded[:, start : start + _CHUNK]).to_frame()
        chunk.to_csv(output, index=False, header=start == 0, na_rep="NA", lineterminator="\n")
        if progress:
            progress("Cases", start + len(chunk), cases)


def as_text(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"'{label}" if _FORMULA.match(label) else label for label in labels)
