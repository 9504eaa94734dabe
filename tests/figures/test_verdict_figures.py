"""The pictures and words behind a verdict show the result's own numbers."""

from dataclasses import replace

import numpy as np
import pytest

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.examples import example_source
from marlr_core.analysis.pipeline import analyse
from marlr_core.figures.verdict import null_figure
from marlr_core.networks.models import parse_model
from marlr_core.report.evidence import term_rows


@pytest.fixture(scope="module")
def result():
    choices = Choices(model=parse_model("independent"), resamples=39)
    return analyse(example_source("crime"), choices).result


def test_the_histogram_holds_every_resample_with_both_marks(result):
    inside = float(np.median(result.null_distribution))
    bars, kappa, observed = null_figure(replace(result, statistic=inside)).data
    assert (sum(bars.y), kappa.x[0], observed.x[0]) == (39, result.critical_value, inside)


def test_a_far_statistic_is_an_arrow_with_its_value(result):
    arrow = null_figure(replace(result, statistic=-5.0)).data[-1]
    assert "−5.00, far off the scale" in arrow.text[0]


def test_terms_that_are_only_bounds_say_so(result):
    rows = term_rows(replace(result, fit=replace(result.fit, exact=False)))
    assert [value[0] for _, value, _ in rows[:4]] == ["≤", "≤", "-", "≥"]
    assert not any("bound" in meaning for *_, meaning in term_rows(result))
