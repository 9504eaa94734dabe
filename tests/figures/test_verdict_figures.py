"""The pictures and words behind a verdict show the result's own numbers."""

from dataclasses import replace

import numpy as np
import pytest

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.examples import example_source
from marlr_core.analysis.pipeline import analyse
from marlr_core.analysis.reminder import ReminderSurvey
from marlr_core.figures.claims import profile_figure, push_figure
from marlr_core.figures.verdict import null_figure
from marlr_core.networks.claims import Claim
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
    assert "−5.00,<br> far off the scale" in arrow.text[0]


def test_a_tiny_statistic_is_written_in_plain_digits(result):
    null = np.linspace(-4e-5, 0, 39)
    figure = null_figure(replace(result, statistic=-2e-5, null_distribution=null))
    assert figure.layout.xaxis.exponentformat == "none"
    assert figure.data[-1].name == "Your LR = −0.0000200"


def test_a_claim_is_drawn_against_its_flat_line():
    analysis = analyse(example_source("reminder"), Choices(claims=(Claim("income", "reminder"),)))
    flat, points = profile_figure(analysis.result.claim).data
    assert points.y[0] < flat.y[0] == flat.y[1] < points.y[1]
    frame = ReminderSurvey().frame()
    shares = frame["income"].isna().groupby(frame["reminder"]).mean()
    bars = push_figure(analysis.diagnosis.rates("reminder", ["income"])).data[0]
    assert list(bars.y) == pytest.approx(shares.tolist())


def test_terms_that_are_only_bounds_say_so(result):
    rows = term_rows(replace(result, fit=replace(result.fit, exact=False)))
    assert [value[0] for _, value, _ in rows[:4]] == ["≤", "≤", "-", "≥"]
    assert not any("bound" in meaning for *_, meaning in term_rows(result))
