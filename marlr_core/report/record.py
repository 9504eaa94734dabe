"""An analysis for other programs: as JSON, and its fitted network as BIF."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version

from marlr_core.analysis import summary
from marlr_core.analysis.command import command_line
from marlr_core.analysis.pipeline import Analysis
from marlr_core.networks.files import to_bif
from marlr_core.report.methods import methods_paragraph
from marlr_core.report.result import worded, worded_power

_PACKAGES = ("marlr", "numpy", "scipy", "numba", "pandas")


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}


def to_json(analysis: Analysis) -> str:
    """The result's own keys, and beside them how it came about."""
    source, prepared = analysis.source, analysis.prepared
    record = worded(analysis.result).to_dict() | {
        "file": {
            "name": source.name,
            "sha256": source.sha256,
            "rows": prepared.table.n_rows,
            "columns": len(prepared.plans),
            "missing_cells": summary.missing_cells(prepared),
        },
        "columns": summary.column_table(prepared).rename(columns=str.lower).to_dict("records"),
        "counts": prepared.counts,
        "recodes": summary.recodes(prepared, most=None),
        "cautions": summary.cautions(prepared),
        "suspects": [asdict(suspect) for suspect in prepared.suspects],
        "power": analysis.power and asdict(worded_power(analysis.power, analysis.result)),
        "sensitivity": analysis.sensitivity and analysis.sensitivity.to_dict(),
        "methods": methods_paragraph(analysis),
        "seed": analysis.choices.seed,
        "command": command_line(source.path, analysis.choices),
        "versions": versions(),
    }
    return json.dumps(record, indent=2, allow_nan=False)


def fitted_bif(analysis: Analysis) -> str | None:
    """The network that EM fitted under MAR, unless the verdict needed no fit."""
    fit = analysis.result.fit
    return None if fit is None else to_bif(fit.em_network)
