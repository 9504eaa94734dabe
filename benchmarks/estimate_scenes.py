"""Made-up tables whose gaps are MAR, each with an estimand whose value is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scenes
from scenes import Maker, Random, hidden
from scipy.special import expit
from scipy.stats import norm

from marlr_core.arrays import Floats


@dataclass(frozen=True)
class Problem:
    """`keywords` are the arguments of `marlr.estimate`, and `options` those of `marlr.Table`."""

    frame: pd.DataFrame
    truth: float
    keywords: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)


Poser = Callable[[Random], Problem]


def of_scene(make: Maker, n: int, truth: float | None = None, **keywords: Any) -> Poser:
    def pose(rng: Random) -> Problem:
        scene = make(n, rng, 0.0)
        return Problem(scene.frame, scene.mean if truth is None else truth, keywords, scene.options)

    return pose


def nearly_silent_share(rng: Random) -> Problem:
    """Half of the cases are in a group that is 95% missing."""
    group = rng.integers(2, size=1000)
    y = np.where(rng.random(1000) < np.where(group, 0.7, 0.3), "yes", "no")
    seen = hidden(y, np.where(group, 2.944, -2.2), rng)
    return Problem(pd.DataFrame({"group": group, "y": seen}), 0.5)


def nearly_silent_difference(rng: Random) -> Problem:
    """The same for a quantity, which in that group has twice the spread."""
    group, z = rng.integers(2, size=1000), rng.normal(size=1000)
    y = 0.5 * group + 0.5 * z + (1 + group) * rng.normal(size=1000)
    seen = hidden(y, np.where(group, 2.944, -2.2), rng)
    return Problem(pd.DataFrame({"group": group, "z": z, "y": seen}), 0.5, {"by": "group"})


def gaps_in_predictors(rng: Random) -> Problem:
    """Both predictors go missing, more often where the outcome is high."""
    z = rng.normal(size=600)
    x = 0.5 * z + rng.normal(size=600)
    y = 0.5 * x + 0.5 * z + rng.normal(size=600)
    frame = pd.DataFrame(
        {"x": hidden(x, -1.2 + 0.7 * y, rng), "z": hidden(z, -1.5 + 0.5 * y, rng), "y": y}
    )
    return Problem(frame, 0.5, {"by": "x", "adjust": "z"})


def curved_covariate(rng: Random) -> Problem:
    """A randomised arm, and a covariate with a U-shaped effect. It and the outcome have gaps."""
    arm, z = rng.integers(2, size=800), rng.normal(size=800)
    y = 0.5 * arm + 0.5 * z**2 + 0.4 * z * arm + rng.normal(size=800)
    known = hidden(z, np.full(800, -1.2), rng)
    seen = hidden(y, -1.5 + (0.3 + 0.5 * arm) * known.fillna(0).to_numpy() ** 2, rng)
    return Problem(
        pd.DataFrame({"arm": arm, "z": known, "y": seen}), 0.5, {"by": "arm", "adjust": "z"}
    )


def odds_ratio(rng: Random) -> Problem:
    """A confounder's gaps depend on the outcome and on the exposure."""
    z = rng.normal(size=1000)
    x = rng.random(1000) < expit(z)
    y = rng.random(1000) < expit(-1 + 0.7 * x + 0.8 * z)
    frame = pd.DataFrame({"x": x * 1, "z": hidden(z, -1.5 + 2.0 * x * y, rng), "y": y * 1})
    return Problem(frame, float(np.exp(0.7)), {"by": "x", "adjust": "z", "logistic": True})


def drop_out(rng: Random) -> Problem:
    """A trial of 200 in long form. Those doing worse leave, two in five by the fourth visit."""
    arm, baseline = rng.integers(2, size=200), rng.normal(size=200)
    score, is_in, visits = baseline, np.ones(200, bool), []
    for visit in range(1, 5):
        score = 0.8 * score - 0.2 * arm + 0.6 * rng.normal(size=200)
        columns = {"patient": range(200), "visit": visit, "arm": arm, "baseline": baseline}
        visits.append(pd.DataFrame(columns | {"y": score})[is_in])
        is_in &= rng.random(200) > expit(-1.7 + 1.2 * score)
    keywords = {"outcome": "y@4", "by": "arm", "adjust": "baseline"}
    truth = -0.2 * (1 + 0.8 + 0.8**2 + 0.8**3)
    return Problem(pd.concat(visits), truth, keywords, {"subject": "patient", "time": "visit"})


def households(rng: Random) -> Problem:
    """300 weighted clusters of about four, which often refuse as one."""
    home = rng.integers(300, size=1200)
    shared, reluctance, size = rng.normal(size=(3, 300))[:, home]
    x = rng.normal(size=1200)
    y = hidden(0.7 * shared + 0.4 * x + 0.6 * rng.normal(size=1200), -1 + x + 2 * reluctance, rng)
    frame = pd.DataFrame({"x": x, "y": y, "home": home, "weight": np.exp(0.4 * size)})
    return Problem(frame, 0.0, options={"clusters": "home", "weights": "weight"})


def spending(rng: Random) -> Problem:
    """Two in five spend nothing, and the rest a log-normal amount. The mean of a subgroup."""
    z, sex = rng.normal(size=1500), rng.choice(["female", "male"], 1500)
    amount = np.exp((sex == "male") + 0.4 * z + 0.5 * rng.normal(size=1500))
    y = hidden(np.round(100 * amount * (rng.random(1500) < 0.6), 2), -0.8 + z, rng)
    frame = pd.DataFrame({"z": z, "sex": sex, "y": y})
    return Problem(frame, 60 * float(np.exp(0.205)), {"among": {"sex": "female"}})


def skewed(sigma: float, selection: Callable[[Floats], Floats]) -> Maker:
    """For a claim: eight interviewers and a log-normal Y, which moves the gaps by `selection`."""

    def make(n: int, rng: Random, tilt: float) -> scenes.Scene:
        x, y = rng.integers(8, size=n), rng.lognormal(0, sigma, n)
        gaps = -0.8 + np.linspace(-1.2, 1.2, 8)[x] + tilt * selection(y)
        frame = pd.DataFrame({"x": np.array(list("CFAHBGDE"))[x], "y": hidden(y, gaps, rng)})
        return scenes.Scene(frame, scenes.AT_RANDOM, float(np.exp(sigma**2 / 2)))

    return make


OTHER_SELECTIONS: dict[str, Maker] = {
    "incomes, gaps by their logarithm": skewed(1, np.log),
    "skewed, gaps above a step": skewed(0.5, lambda y: 2.0 * (y > 1.2) - 0.7),
}
POSERS: dict[str, Poser] = {
    **{name: of_scene(make, 2000) for name, make in scenes.BASIC.items()},
    "share of a level": of_scene(scenes.categorical, 1000, event="top"),
    "share above a cut, skewed": of_scene(
        scenes.interviewers, 1000, float(norm.sf(np.log(3 / 1.65) / 0.5)), above=3
    ),
    "one group 95% missing, share": nearly_silent_share,
    "one group 95% missing, difference": nearly_silent_difference,
    "gaps in predictors, slope": gaps_in_predictors,
    "gaps in a confounder, odds ratio": odds_ratio,
    "gaps in a curved auxiliary": of_scene(scenes.HARDER["gaps in a curved Z"], 1000),
    "gaps in a curved covariate": curved_covariate,
    "drop-out": drop_out,
    "weights": of_scene(scenes.weighted, 1000),
    "clusters": of_scene(scenes.clustered, 1500),
    "weighted households": households,
    "subgroup with many zeros": spending,
}
