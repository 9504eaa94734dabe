"""The paragraph that an analyst can put in a paper."""

from importlib.metadata import version

from marlr_core.analysis.pipeline import Analysis
from marlr_core.analysis.preparation import Prepared, Use
from marlr_core.phrases import counted, quoted
from marlr_core.report.evidence import model_in_words
from marlr_core.report.result import MarTestResult, worded, worded_power

_OUTCOMES = {
    "not-rejected": (
        "MAR was not rejected. This does not show that the data are MAR: the test sees only "
        "departures that contradict the model."
    ),
    "mar-rejected": "MAR was rejected: if this model is right, the data are not MAR.",
    "model-misfit": (
        "The data conflicted with the model in a way that can't be put down to the missing "
        "values, so the test allows no conclusion about MAR."
    ),
}


def methods_paragraph(analysis: Analysis) -> str:
    result, prepared = worded(analysis.result), analysis.prepared
    sentences = [
        "We examined the assumption that values are missing at random (MAR) with marlr "
        f"{version('marlr')}, which builds on the likelihood-ratio test of Jaeger (2006).",
        f"The data were {result.n_cases:,.0f} cases of "
        f"{counted(len(prepared.tested), 'variable')}, "
        f"and {result.n_incomplete:,.0f} of the cases were incomplete.",
        *_preparation(prepared),
    ]
    if result.verdict == "untestable":
        sentences.append(f"No test was possible. {result.explanation}")
    else:
        sentences += [*_test(result, analysis), _OUTCOMES[result.verdict]]
        if result.could_flip:
            sentences.append("The verdict is within Monte Carlo error of changing.")
    if analysis.power:
        sentences.append(worded_power(analysis.power, result).sentence)
    if analysis.sensitivity:
        sentences.append(analysis.sensitivity.summary)
    return " ".join(sentences)


def _preparation(prepared: Prepared) -> list[str]:
    sentences = []
    for names, wording in [
        ([p.name for p in prepared.plans if p.use is Use.BINNED], "We grouped {} into bins."),
        ([p.name for p in prepared.plans if p.use is Use.LEFT_OUT], "We left out {}."),
        (
            [p.name for p in prepared.plans if p.predicts],
            "Of those left out, {} predicted missingness, which the test can't allow for.",
        ),
    ]:
        if names:
            sentences.append(wording.format(quoted(names, 8)))
    return sentences


def _test(result: MarTestResult, analysis: Analysis) -> list[str]:
    bound = "" if result.fit is None or result.fit.exact else " (an upper bound)"
    return [
        f"MAR can only be tested within a model; ours was {model_in_words(result)}.",
        "The likelihood ratio (LR) and a scan for a missing edge were calibrated together on "
        f"{result.n_resamples:,} data sets simulated from the fitted network and a fitted MAR "
        f"mechanism (seed {analysis.choices.seed}).",
        f"LR was {result.statistic:.4g} per case{bound}, with p = {result.pvalue:.3g} "
        f"(α = {result.alpha:g}; LR alone, p = {result.lr_pvalue:.3g}; check of the model, "
        f"p = {result.model_pvalue:.3g}).",
    ]
