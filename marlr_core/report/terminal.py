"""An analysis as text for the terminal."""

import re
import textwrap
from collections.abc import Iterable

from marlr_core.analysis import summary
from marlr_core.analysis.pipeline import Analysis
from marlr_core.report import evidence
from marlr_core.report.result import worded, worded_power

_WIDTH = 100
_MOST_SUSPECTS = 12


def to_text(analysis: Analysis) -> str:
    prepared, result = analysis.prepared, worded(analysis.result)
    suspects = [suspect.sentence for suspect in prepared.suspects[:_MOST_SUSPECTS]]
    if more := len(prepared.suspects) - len(suspects):
        suspects.append(f"The report and the JSON list {more:,} more such values.")
    if suspects:
        suspects.append("Decide with --missing VALUE, --missing-in or --keep COLUMN=VALUE.")
    rows = [*evidence.pvalue_rows(result), *evidence.term_rows(result)]
    verdict = [result.headline, result.explanation, *result.caveats, result.next_step]
    if analysis.power:
        verdict.append(worded_power(analysis.power, result).sentence)
    sections = {
        analysis.source.name: _wrapped([summary.overview(prepared), *summary.recodes(prepared)]),
        "To check": _wrapped([*summary.cautions(prepared), *suspects]),
        "Numbers": [f"  {name:<13}{value:>15}  {meaning}" for name, value, meaning in rows],
        "Findings": _wrapped(evidence.findings(result)),
        "Does it change my answer?": _sensitivity(analysis),
    }
    blocks = [[title, *lines] for title, lines in sections.items() if lines]
    blocks.append([f"Verdict: {result.verdict}", *_wrapped(verdict)])
    text = "\n\n".join("\n".join(block) for block in blocks)
    return re.sub(
        r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text
    )  # A cell must not steer the terminal.


def _sensitivity(analysis: Analysis) -> list[str]:
    if analysis.sensitivity is None:
        return []
    table = analysis.sensitivity.to_frame().to_string(index=False)
    return [*_wrapped(analysis.sensitivity.sentences), textwrap.indent(table, "  ")]


def _wrapped(sentences: Iterable[str]) -> list[str]:
    return [
        textwrap.fill(sentence, _WIDTH, initial_indent="  ", subsequent_indent="    ")
        for sentence in sentences
    ]
