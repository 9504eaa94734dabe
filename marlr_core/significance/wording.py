"""The test's results in words that claim no more than it knows."""

from typing import NamedTuple

from marlr_core.likelihood.ratio import LikelihoodRatio
from marlr_core.significance.mcar_check import Link
from marlr_core.significance.verdict import MIN_CASES, MIN_INCOMPLETE, Ground
from marlr_core.table.observations import Observations

_SENSITIVITY = "check how far your answer moves when the missing values are allowed to differ"


class Words(NamedTuple):
    headline: str
    explanation: str
    next_step: str


def verdict_words(ground: Ground, observations: Observations, on_ladder: bool) -> Words:
    cases, incomplete = round(observations.n), round(observations.n_incomplete)
    if on_ladder and ground in (Ground.NO_MECHANISM_FITS, Ground.MODEL_FROM_DATA):
        return Words(
            "No model that was tried fits, so MAR can't be judged",
            "The data conflict with every model on the ladder, from the simplest to the richest. "
            "That can be the models' fault, so it says nothing for or against missing at random.",
            "Test fewer columns, or state the independences that you believe as a model.",
        )
    return {
        Ground.NOTHING_MISSING: Words(
            "Nothing is missing, so there is nothing to test",
            "Every column that has two or more levels is recorded in every row.",
            "If a code such as -9 or 'unknown' stands for a missing value, mark it as missing.",
        ),
        Ground.SATURATED: Words(
            "MAR can't be tested with this model",
            (
                "The simpler models don't fit, and the next one"
                if on_ladder and len(observations.names) > 1
                else "This model"
            )
            + " lets every column depend on every other. Some missing-at-random explanation then "
            "always fits as well as any other, whatever the data.",
            f"State an independence that you believe, add more columns, or {_SENSITIVITY}.",
        ),
        Ground.FLAT: Words(
            "MAR can't be tested with this model and these gaps",
            "The statistic is the same in your table and in every table simulated like it, so it "
            "can't tell missing at random from anything else.",
            f"State an independence that involves the incomplete columns, or {_SENSITIVITY}.",
        ),
        Ground.FEW_RESAMPLES: Words(
            "Too few resamples to test MAR",
            "With so few resamples, no p-value can be as small as the significance level.",
            "Run the test again with more resamples.",
        ),
        Ground.FEW_CASES: Words(
            "Too little data to test MAR",
            f"No conflict was found, but with {incomplete:,} incomplete among {cases:,} cases "
            f"hardly any could be. A pass needs at least {MIN_CASES} cases, {MIN_INCOMPLETE} of "
            "them incomplete, to mean anything.",
            f"Argue from how the data were collected, and {_SENSITIVITY}.",
        ),
        Ground.NO_MECHANISM_FITS: Words(
            "The model doesn't fit, so MAR can't be judged",
            "The data conflict with this model however the missing values are filled in. "
            "That says nothing for or against missing at random.",
            "Add the dependences that the model lacks, and test again.",
        ),
        Ground.HOLES_LOOK_RANDOM: Words(
            "The model probably doesn't fit, so MAR can't be judged",
            "The data conflict with this model and missing at random taken together. The gaps "
            "show no link to any recorded value, so a wrong model is the plainer explanation.",
            "Add the dependences that the model lacks, and test again.",
        ),
        Ground.MODEL_FROM_DATA: Words(
            "The learned model may not fit, so MAR can't be judged",
            "The data conflict with this model and missing at random taken together. A model "
            "learned from the data often misses a real dependence, so the blame may be its own.",
            "State the independences that you believe as a model, and test again.",
        ),
        Ground.CONFLICT: Words(
            "If this model is right, the data are not missing at random",
            "The recorded values fit this model only if whether a value is missing depends on "
            "something unrecorded. A dependence that the model leaves out could look the same.",
            "Ask whether the conflict could be a real dependence. If not, don't rely on EM or "
            f"multiple imputation alone: {_SENSITIVITY}.",
        ),
        Ground.NO_CONFLICT: Words(
            "No evidence against MAR under this model",
            "The data are consistent with this model and missing at random taken together. "
            "That is no proof: many other mechanisms leave no trace in the recorded values.",
            f"Ask for the test's power at this size, and {_SENSITIVITY}.",
        ),
    }[ground]


def caveats(
    ground: Ground, fit: LikelihoodRatio | None, *, learned: bool, could_flip: bool
) -> tuple[str, ...]:
    notes = {
        "The model was chosen from these same data, and can absorb the very dependence that a "
        "non-random mechanism creates. This is weak evidence: a model that you believe for other "
        "reasons gives a stronger test.": learned and ground is Ground.NO_CONFLICT,
        "A p-value is close enough to the significance level that more resamples could change "
        "the verdict.": could_flip,
        "The incomplete rows overlap in too many ways to list, so LR and Lf are upper bounds and "
        "LL_sat is a lower bound. The resamples were treated alike.": fit is not None
        and not fit.exact,
        "A search stopped before it converged, so the last digits of LR are uncertain.": (
            fit is not None and not fit.converged
        ),
    }
    return tuple(note for note, applies in notes.items() if applies)


def conflict_sentence(first: str, second: str, given: tuple[str, ...]) -> str:
    among = f", even among cases alike in {_joined(given)}" if given else ""
    return (
        f"In the recorded data, {first} and {second} depend on each other more than the model "
        f"allows{among}."
    )


def dependence_sentence(link: Link, observations: Observations) -> str:
    incomplete, driver = (observations.names[c] for c in (link.incomplete, link.driver))
    state = "missing" if observations.missing[:, link.incomplete].any() else "only partly recorded"
    # The levels to quote are those that stand out most for their size, not tiny ones at 0 or 100%.
    overall = link.rates @ link.totals / link.totals.sum()
    excess = (link.rates - overall) * link.totals**0.5
    high, low, levels = excess.argmax(), excess.argmin(), observations.levels[link.driver]
    return (
        f"{incomplete} is {state} in {link.rates[high]:.0%} of cases where {driver} is "
        f"{levels[high]}, and in {link.rates[low]:.0%} where it is {levels[low]}."
    )


def _joined(names: tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
