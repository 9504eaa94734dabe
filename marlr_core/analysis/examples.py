"""Tables for a visitor with no file: two published, and a simulated one for each verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

import numpy as np
import pandas as pd

from marlr_core.analysis.pipeline import Source
from marlr_core.arrays import Bools, Floats
from marlr_core.estimates.estimand import Estimand

_PATIENTS = 3000
_CHAIN = "[smoker][bronchitis|smoker][cough|bronchitis]"
_CLINIC = "Simulated patients: smoking causes bronchitis, and only bronchitis causes a cough."


@dataclass(frozen=True)
class Example:
    title: str
    story: str
    content: Callable[[], bytes]
    model: str
    credit: str = _CLINIC
    question: Estimand | None = None


def example_source(key: str) -> Source:
    return Source(f"{key}.csv", EXAMPLES[key].content(), EXAMPLES[key].credit)


def clinic(*, hiding: bool, seed: int = 0) -> bytes:
    """Smokers skip the question on coughing: any of them, or if `hiding`, those who cough."""
    rng = np.random.default_rng(seed)

    def draw(chance: float | Floats) -> Bools:
        return np.less(rng.random(_PATIENTS), chance)

    smoker = draw(0.4)
    bronchitis = draw(np.where(smoker, 0.6, 0.25))
    cough = draw(np.where(bronchitis, 0.75, 0.3))
    skipped = draw(np.where(smoker & cough, 0.7, 0.05) if hiding else np.where(smoker, 0.4, 0.05))
    answers = {"smoker": smoker, "bronchitis": bronchitis, "cough": cough}
    frame = pd.DataFrame({name: np.where(flags, "yes", "no") for name, flags in answers.items()})
    frame.loc[skipped, "cough"] = "NA"
    return frame.to_csv(index=False, lineterminator="\n").encode()


def _published(name: str) -> Callable[[], bytes]:
    return files(__package__).joinpath("tables", name).read_bytes


_COUGHING = Estimand.of("cough", event="yes", among={"smoker": "yes"})

EXAMPLES = {
    "slovenia": Example(
        "Slovenian plebiscite",
        "A poll before the 1990 vote on independence, with “don't know” as missing. In the vote "
        "itself, 88.5% of the electorate attended and said yes.",
        _published("slovenia.csv"),
        "auto",
        "Rubin, Stern and Vehovar 1995, as in Gelman et al., Bayesian Data Analysis, section 18.6.",
        Estimand.of(event={"attendance": "yes", "independence": "yes"}),
    ),
    "crime": Example(
        "Crime survey",
        "Households were asked on two visits whether they had suffered a crime. The model claims "
        "that the two answers are independent, which is hard to believe.",
        _published("crime.csv"),
        "independent",
        "US National Crime Survey; Kadane 1985, as in Schafer's cvam vignette.",
    ),
    "not-rejected": Example(
        "Not rejected",
        "Smokers skip the cough question more often, whether they cough or not. "
        "That is MAR, and the model is the true one.",
        partial(clinic, hiding=False),
        _CHAIN,
        question=_COUGHING,
    ),
    "mar-rejected": Example(
        "MAR rejected",
        "Smokers who cough tend not to say so. That is not MAR, and it shows as a link "
        "between smoking and coughing that the model rules out.",
        partial(clinic, hiding=True),
        _CHAIN,
        question=_COUGHING,
    ),
    "model-misfit": Example(
        "Model misfit",
        "The gaps are MAR, but the model wrongly calls the three columns independent.",
        partial(clinic, hiding=False),
        "independent",
        question=_COUGHING,
    ),
    "untestable": Example(
        "Untestable",
        "Smokers who cough tend not to say so, but a saturated model rules nothing out, "
        "so nothing can give them away.",
        partial(clinic, hiding=True),
        "saturated",
        question=_COUGHING,
    ),
}
