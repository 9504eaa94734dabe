"""The report: one HTML file that needs no network."""

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from marlr_core.analysis import summary
from marlr_core.analysis.command import command_line
from marlr_core.analysis.pipeline import Analysis
from marlr_core.diagnosis.patterns import find_patterns, missing_rates, most_telling_column
from marlr_core.figures.graph import graph_figure
from marlr_core.figures.missingness import combinations_figure, pattern_matrix, rates_figure
from marlr_core.figures.sensitivity import estimates_figure, tipping_figure
from marlr_core.figures.verdict import null_figure
from marlr_core.networks.model_string import to_model_string
from marlr_core.report import evidence
from marlr_core.report.methods import methods_paragraph
from marlr_core.report.record import versions
from marlr_core.report.result import worded, worded_power

MOST_EDGES_DRAWN = 200


def to_html(analysis: Analysis) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("marlr_core.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    prepared, result = analysis.prepared, worded(analysis.result)
    patterns = find_patterns(prepared.frame, prepared.counts)
    figures = _result_figures(analysis)
    if patterns.missing.any():
        by = analysis.choices.group_by or most_telling_column(prepared.frame, prepared.counts)
        rates = missing_rates(prepared.frame, by, prepared.counts)
        figures |= {
            "matrix": pattern_matrix(patterns),
            "combinations": combinations_figure(patterns),
        }
        if rates.columns:
            figures["rates"] = rates_figure(rates)
    return environment.get_template("report.html").render(
        analysis=analysis,
        result=result,
        power=analysis.power and worded_power(analysis.power, result),
        prepared=prepared,
        summary=summary,
        evidence=evidence,
        patterns=patterns,
        figures={name: _embedded(name, figure) for name, figure in figures.items()},
        methods=methods_paragraph(analysis),
        model=result.structure and to_model_string(result.structure),
        command=command_line(analysis.source.path, analysis.choices),
        versions=versions(),
        plotly=Markup(get_plotlyjs()),
    )


def _result_figures(analysis: Analysis) -> dict[str, go.Figure]:
    result, sensitivity = analysis.result, analysis.sensitivity
    figures = {}
    if len(result.null_distribution):
        figures["null"] = null_figure(result)
    if result.structure and len(result.structure.edges) <= MOST_EDGES_DRAWN:
        figures["graph"] = graph_figure(result.structure.names, result.structure.edges)
    if sensitivity and sensitivity.open_cases:
        figures |= {
            "estimates": estimates_figure(sensitivity),
            "tipping": tipping_figure(sensitivity),
        }
    return figures


def _embedded(name: str, figure: go.Figure) -> Markup:
    """Plotly writes `<` in its JSON as an escape, so no label can end the script."""
    config = {"displayModeBar": False, "responsive": True}
    return Markup(
        figure.to_html(full_html=False, include_plotlyjs=False, div_id=name, config=config)
    )
