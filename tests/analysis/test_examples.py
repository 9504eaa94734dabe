"""Each simulated example ends in its verdict because of how it is made, whatever the seed."""

import pytest

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.examples import EXAMPLES, example_source
from marlr_core.analysis.pipeline import Source, analyse
from marlr_core.analysis.reminder import ReminderSurvey
from marlr_core.errors import InputError
from marlr_core.networks.claims import Claim
from marlr_core.networks.models import parse_model


def verdict(source, key):
    choices = Choices(model=parse_model(EXAMPLES[key].model), resamples=99)
    return analyse(source, choices).result.verdict


@pytest.mark.parametrize("key", ["not-rejected", "mar-rejected", "model-misfit", "untestable"])
def test_simulated_example(key):
    assert verdict(example_source(key), key) == key
    others = [
        verdict(Source("t.csv", EXAMPLES[key].content(seed=seed)), key) for seed in range(1, 7)
    ]
    # A test at the 5% level, with a check of the model before it, errs now and then.
    assert others.count(key) >= 4


def test_reminder_finds_the_hidden_incomes():
    survey = ReminderSurvey()
    claim = Claim("income", "reminder")
    choices = Choices(claims=(claim,), estimand=EXAMPLES["reminder"].question)
    analysis = analyse(example_source("reminder"), choices)
    truth, answer = survey.people()["income"].mean(), analysis.answer
    assert analysis.diagnosis.candidates[0] == claim
    assert analysis.result.verdict == "mar-rejected"
    assert answer.mar.high < truth
    assert answer.claim.low < truth < answer.claim.high


def test_a_link_gives_its_survey():
    survey = ReminderSurvey(size=500, seed=3, hiding=0.25, push=1.1, effect=-50.0)
    assert example_source("reminder", survey.link_parameters()).data == survey.to_csv()
    assert survey.to_csv() != ReminderSurvey(size=500, seed=3).to_csv()


@pytest.mark.parametrize("link", [{"size": "1e9"}, {"size": "999999999"}, {"hiding": "nan"}])
def test_a_link_out_of_bounds_is_refused(link):
    with pytest.raises(InputError, match=next(iter(link))):
        example_source("reminder", link)


def test_trial_has_drop_out_and_a_tipping_point():
    analysis = analyse(example_source("trial"), Choices(estimand=EXAMPLES["trial"].question))
    assert analysis.table.n_cases == 300
    assert [value.measure for value in analysis.diagnosis.dropout_predictors] == ["pain"]
    assert analysis.answer.mar.low < -5 < analysis.answer.mar.high < 0
    assert analysis.answer.tipping_point > 0
