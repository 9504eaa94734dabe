"""The paper's statistic for a table and any model."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.likelihood.ratio import LikelihoodRatio, compute_ratio
from marlr_core.parallel import root_seed
from marlr_core.significance.learning import resolve


def likelihood_ratio(
    frame: pd.DataFrame, model: Any, counts: Hashable | None = None, *, rng: Seed = 0
) -> LikelihoodRatio:
    """LR and its three terms, per case, in nats.

    LR alone can't be read as evidence for or against MAR: `mar_test` gives it a null distribution.
    `model` and `counts` are as there, but that "auto" here means "learned".
    """
    seed = root_seed(rng)
    return compute_ratio(*resolve(frame, model, counts, seed), rng=seed)
