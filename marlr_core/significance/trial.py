"""One table's test under one structure after another."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marlr_core.errors import InputError
from marlr_core.likelihood.ratio import LikelihoodRatio, compute_ratio
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, stream
from marlr_core.significance import wording
from marlr_core.significance.calibration import Calibration, calibrate
from marlr_core.significance.mcar_check import McarCheck, check_mcar
from marlr_core.significance.null_mechanism import NullMechanism, fit_null_mechanism
from marlr_core.significance.resampling import Resampling
from marlr_core.significance.result import Finding, MarTestResult
from marlr_core.significance.verdict import Ground, Rule, obstacle
from marlr_core.table.observations import Observations

_MAX_FINDINGS = 5
_MCAR_DRAWS, _MCAR_STREAM = 999, 101
# Evidence this many nats beyond every resample's needs no more of them to be believed.
_GLARING = 20


@dataclass(frozen=True, eq=False)
class Trial:
    """The settings, and the work that doesn't depend on the model."""

    observations: Observations
    n_resamples: int
    alpha: float
    seed: int
    progress: Progress | None
    on_ladder: bool = False

    @cached_property
    def mechanism(self) -> NullMechanism:
        return fit_null_mechanism(self.observations)

    @cached_property
    def mcar(self) -> McarCheck:
        draws = max(_MCAR_DRAWS, self.n_resamples)
        return check_mcar(self.observations, draws, stream(self.seed, _MCAR_STREAM))

    def judge(
        self, name: str, structure: Structure, *, learned: bool, hurry: bool = False
    ) -> MarTestResult:
        """The test under `structure`. In a `hurry`, a glaring conflict ends the resampling."""
        ground = obstacle(self.observations, structure)
        if ground:
            return self._result(name, structure, learned, ground, self._fit_if_possible(structure))
        resampling = Resampling(self.observations, structure, self.mechanism, self.seed)
        stage = f"Resampling under {name}" if self.on_ladder else "Resampling"
        first_look = math.ceil(1 / self.alpha) - 1
        if hurry and 2 < first_look < self.n_resamples:
            resampling.extend(first_look, stage, self.progress)
        if not resampling.count or calibrate(resampling).lead < _GLARING:
            resampling.extend(self.n_resamples, stage, self.progress)
        calibration = calibrate(resampling)
        rule = Rule(self.observations, calibration, self.mcar.rank, self.alpha, learned)
        null = resampling.null_distribution
        rejecting = math.floor(self.alpha * (len(null) + 1) + 1e-9)
        return replace(
            self._result(name, structure, learned, rule.ground, resampling.fit, rule.could_flip),
            critical_value=float(np.sort(null)[rejecting - 1]) if rejecting else -math.inf,
            null_distribution=null,
            pvalue=calibration.combined.pvalue,
            pvalue_error=calibration.combined.error,
            lr_pvalue=calibration.lr.pvalue,
            scan_pvalue=calibration.scan.pvalue,
            model_pvalue=calibration.model.pvalue,
            conflicts=self._conflicts(resampling, calibration),
            n_resamples=len(null),
        )

    def _fit_if_possible(self, structure: Structure) -> LikelihoodRatio | None:
        try:
            return compute_ratio(self.observations, structure, rng=self.seed)
        except InputError:  # Too large to fit, but LR is 0 in any case.
            return None

    def _result(
        self,
        name: str,
        structure: Structure,
        learned: bool,
        ground: Ground,
        fit: LikelihoodRatio | None,
        could_flip: bool = False,
    ) -> MarTestResult:
        """The result, but for what the resamples add."""
        observations = self.observations
        words = wording.verdict_words(ground, observations, self.on_ladder)
        return MarTestResult(
            verdict=ground.verdict,
            **words._asdict(),
            caveats=wording.caveats(ground, fit, learned=learned, could_flip=could_flip),
            statistic=fit.lr if fit else 0.0,
            could_flip=could_flip,
            mcar_pvalue=self.mcar.rank.pvalue,
            dependences=self._dependences(),
            alpha=self.alpha,
            n_cases=round(observations.n),
            n_incomplete=round(observations.n_incomplete),
            missing_share=float(observations.shares @ observations.coarse.mean(axis=1)),
            model=name,
            structure=structure,
            learned=learned,
            fit=fit,
        )

    def _conflicts(self, resampling: Resampling, calibration: Calibration) -> tuple[Finding, ...]:
        """The significant edges, each pair once, or the top one if only the whole test rejects."""
        rejects = min(calibration.combined.pvalue, calibration.model.pvalue) <= self.alpha
        findings: dict[frozenset[str], Finding] = {}
        for edge in np.argsort(-calibration.edge_strengths):
            pvalue = float(calibration.edge_pvalues[edge])
            level = max(self.alpha, 0.5) if rejects and not findings else self.alpha
            if pvalue > level or len(findings) == _MAX_FINDINGS:
                break
            *given, first, second = (
                self.observations.names[column] for column in resampling.null.scan.columns[edge]
            )
            sentence = wording.conflict_sentence(first, second, tuple(given))
            findings.setdefault(
                frozenset((first, second)), Finding((first, second), pvalue, sentence)
            )
        return tuple(findings.values())

    def _dependences(self) -> tuple[Finding, ...]:
        """The strongest significant link of each incomplete column."""
        names = self.observations.names
        findings: dict[int, Finding] = {}
        for link in self.mcar.links:
            if link.pvalue <= self.alpha and link.incomplete not in findings:
                columns = names[link.incomplete], names[link.driver]
                sentence = wording.dependence_sentence(link, self.observations)
                findings[link.incomplete] = Finding(columns, link.pvalue, sentence)
        return tuple(findings.values())[:_MAX_FINDINGS]
