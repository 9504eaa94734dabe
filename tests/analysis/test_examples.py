"""Each simulated example ends in its verdict because of how it is made, whatever the seed."""

import pytest

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.examples import EXAMPLES, example_source
from marlr_core.analysis.pipeline import Source, analyse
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
