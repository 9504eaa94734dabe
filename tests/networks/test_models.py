import pytest
from pgmpy.base import DAG

import marlr_core as marlr
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.files import to_bif
from marlr_core.networks.model_string import to_model_string
from marlr_core.networks.models import parse_model

CANCER = load_bundled("cancer")


@pytest.fixture
def bif(tmp_path):
    path = tmp_path / "cancer.bif"
    path.write_text(to_bif(CANCER), encoding="utf-8")
    return path


def test_every_way_to_state_a_model_gives_one_statistic(bif):
    frame = marlr.simulate("cancer", n=3000, rng=0)
    expected = marlr.likelihood_ratio(frame, "cancer").lr
    edges = DAG(CANCER.structure.edges)
    for model in (" Cancer", bif, str(bif), to_model_string(CANCER.structure), edges):
        assert marlr.likelihood_ratio(frame, model).lr == pytest.approx(expected, abs=1e-6)
    assert marlr.likelihood_ratio(frame, CANCER.to_pgmpy()).lr == pytest.approx(expected, abs=1e-6)
    assert marlr.likelihood_ratio(frame, "independent").lr != pytest.approx(expected, abs=1e-4)


def test_typed_text_never_opens_a_file(bif):
    with pytest.raises(marlr.InputError, match="is not a model"):
        parse_model(str(bif))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("indepndent", "is not a model"),
        ("x" * 5000, "is not a model"),
        ("naive-bayes:Age", "no column 'Age'"),
        ("asia", "The model names “asia”"),
        ("[Smoker|Cancer][Cancer|Smoker]", "cycle"),
        (3, "pgmpy"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_models_are_refused_with_the_cause(model, message):
    with pytest.raises(marlr.InputError, match=message):
        marlr.likelihood_ratio(marlr.simulate("cancer", n=20), model)
