"""A diagnosis in everyday words. Each function gives plain text, with the user's names in it."""

import math
from collections.abc import Sequence

import numpy as np

from marlr_core.diagnosis.candidates import Candidate
from marlr_core.diagnosis.diagnose import Diagnosis
from marlr_core.diagnosis.dropout import LastValue
from marlr_core.diagnosis.little import MAX_COLUMNS, Little, Trouble
from marlr_core.phrases import counted, percent, quoted, rounded
from marlr_core.report.claims import listed, pvalue_text

# Cohen's medium and large differences, in standard deviations.
_SHARP, _FAIR = 0.5, 0.8
# The usual bands of an AUC.
_AUC_WORDS = ((0.9, "very well"), (0.75, "well"), (0.6, "somewhat"), (0.0, "hardly at all"))
_TROUBLES = {
    Trouble.NO_GAPS: "the columns that it can use have no gaps",
    Trouble.NO_NUMBERS: "it compares means, and too few columns have one",
    Trouble.TOO_LARGE: f"the table has over {MAX_COLUMNS} columns, or too many patterns of gaps",
    Trouble.TOO_FEW_CASES: "a column has fewer recorded values than the table has columns",
    Trouble.DESIGN: "it ignores weights and clusters",
    Trouble.SPARSE: "too few cases have the columns recorded together",
    Trouble.HEAVY_TAILS: "it assumes bell-shaped columns, and some here are far from that",
    Trouble.NOT_CONVERGED: "its fit did not settle",
}


def gaps_sentence(found: Diagnosis) -> str:
    """What is missing. It needs nothing slow."""
    table, amounts = found.table, found.amounts
    skipped = int(amounts["not_asked"].sum())
    if not found.incomplete:
        places = []
        if skipped:
            asked = listed(list(amounts.index[amounts["not_asked"] > 0]), 3)
            places.append(f"in questions that were not asked ({asked})")
        if found.incomplete_left_out:
            places.append(f"in columns that are left out ({listed(found.incomplete_left_out, 3)})")
        if places:
            return f"All gaps are {' or '.join(places)}."
        return f"Nothing is missing in these {counted(table.n_cases, 'case')}."
    worst = str(amounts["missing"].idxmax())
    lacking = (
        f"{found.n_incomplete:,} of {counted(table.n_cases, 'case')} "
        f"({percent(found.n_incomplete / table.n_cases)}) lack{'s' * (found.n_incomplete == 1)}"
    )
    if len(found.incomplete) == 1:
        lacking += f" {quoted([worst])}"
    else:
        lacking += (
            f" a value, in {len(found.incomplete):,} of {len(table.names):,} columns, "
            f"most often {quoted([worst])} ({counted(int(amounts['missing'].max()), 'case')})"
        )
    apart = f"; {counted(skipped, 'other cell')} {_were(skipped)} not asked" if skipped else ""
    return f"{lacking}{apart}."


def together_sentences(found: Diagnosis, most: int = 3) -> list[str]:
    return [
        f"{listed(group.columns, 4)} are always missing together ({group.lack_all:,} cases)."
        if group.lack_all == group.lack_any
        else f"{listed(group.columns, 4)} tend to go missing together: of the {group.lack_any:,} "
        f"cases that lack one, {group.lack_all:,} lack {'all' if group.columns[2:] else 'both'}."
        for group in found.together[:most]
    ]


def headline(found: Diagnosis) -> str:
    """What was found with no belief stated, and whether MAR is within reach."""
    if not found.incomplete:
        return gaps_sentence(found)
    if not found.is_testable:
        return "Nothing recorded can show who is missing, so these data can't test MAR."
    if found.mcar_pvalue > found.alpha:
        return "No sign that the gaps follow anything recorded. That does not prove MAR."
    if leaving := _followed(found):
        finding = f"drop-out follows the last recorded {listed([v.measure for v in leaving], 2)}"
    else:
        column = found.predictors["column"].iloc[0]
        finding = f"the gaps in {quoted([column])} follow {listed(_predictors(found, column), 2)}"
    if found.candidates:
        return f"Not completely at random: {finding}. One answer from you would let marlr test MAR."
    return f"Not completely at random: {finding}. No column here offers a test of MAR."


def explanation(found: Diagnosis) -> str:
    if not found.incomplete:
        return "No studied column lacks a value that it should hold, so there is nothing to test."
    limit = (
        "Whether the gaps also follow the missing values themselves, which is what MAR (missing "
        "at random) denies, can't be seen in the data alone."
    )
    if not found.is_testable:
        return f"No other column varies among the cases with and without a gap. {limit}"
    pvalue = pvalue_text(found.mcar_pvalue)
    if found.mcar_pvalue > found.alpha:
        return (
            "Cases with and without gaps differ no more than chance would make them "
            f"({pvalue}). With few gaps, only a large difference would show. {limit}"
        )
    return (
        f"Cases with gaps differ from the others ({pvalue}), so an analysis of the complete "
        f"cases alone may be biased. Imputation can allow for what is recorded. {limit}"
    )


def next_step(found: Diagnosis) -> str:
    if found.incomplete and found.candidates:
        return "If you can answer yes to one of the questions, vouch for it, and marlr tests MAR."
    if found.incomplete:
        return (
            "Choose the number that you want to report, and see how far the missing values "
            "would have to differ to change it."
        )
    if found.incomplete_left_out:
        return f"To study its gaps, bring back {quoted(found.incomplete_left_out[:1])}."
    if found.amounts["not_asked"].any():
        return "If everybody should have answered those questions, say that everybody was asked."
    return "If a code such as 99 or “unknown” stands for a gap, declare it as missing."


def predictor_sentence(found: Diagnosis, column: str) -> str:
    """Who lacks `column`: its strongest predictors, and the rates at the first one's extremes."""
    name, predictors = quoted([column]), _predictors(found, column)
    if column not in found.incomplete:
        return f"No case that was asked lacks {name}."
    if not predictors:
        return f"Cases that lack {name} differ from the rest no more than chance would make them."
    opening = f"The gaps in {name} follow {listed(predictors, 3)}"
    rates = found.rates(predictors[0], [column])
    own, asked = rates.rates[0, : rates.recorded], rates.asked[0, : rates.recorded]
    # A tiny group's rate is extreme by chance, so the groups are judged with their sizes.
    excess = (own - np.nansum(own * asked) / asked.sum()) * np.sqrt(asked)
    high, low = int(np.nanargmax(excess)), int(np.nanargmin(excess))
    if percent(own[high]) == percent(own[low]):
        return f"{opening}."
    levels = [rates.groups[high], rates.groups[low]]
    if found.table.rows[predictors[0]].numbers is None:
        levels = [quoted([level]) for level in levels]
    return (
        f"{opening}: it is missing for {percent(own[high])} where {quoted(predictors[:1])} is "
        f"{levels[0]}, and for {percent(own[low])} where that is {levels[1]}."
    )


def predictor_sentences(found: Diagnosis, most: int = 3) -> list[str]:
    """For the columns with the strongest predictors. Those always missing together count once."""
    twins = {
        name: group.columns
        for group in found.together
        for name in group.columns
        if group.lack_all == group.lack_any
    }
    first: dict[tuple[str, ...], str] = {}
    for column in found.predictors["column"]:
        first.setdefault(twins.get(column, (column,)), column)
    return [predictor_sentence(found, column) for column in list(first.values())[:most]]


def auc_sentence(found: Diagnosis, column: str) -> str:
    auc = float(found.columns["auc"][column])
    if math.isnan(auc):
        return f"There is too little to judge how well the gaps in {quoted([column])} can be told."
    words = next(words for least, words in _AUC_WORDS if auc >= least)
    # With few gaps, chance alone can give a high AUC.
    if not _predictors(found, column) and auc >= _AUC_WORDS[-2][0]:
        words += ", if not by luck"
    return (
        f"The other columns predict who lacks {quoted([column])} {words} "
        f"(AUC {auc:.2f}, where 0.5 is a coin toss and 1 is perfect)."
    )


def little_sentence(little: Little) -> str:
    causes = ", and ".join(_TROUBLES[trouble] for trouble in little.troubles)
    if math.isnan(little.statistic):
        return f"Little's test can't be run: {causes}."
    result = f"Little's test gives {_little_figures(little)}"
    return f"{result}, but can't be trusted here: {causes}." if causes else f"{result}."


def dropout_sentences(found: Diagnosis) -> list[str]:
    """None unless the table has repeated measures."""
    if (dropout := found.dropout) is None:
        return []
    gone, total = dropout.subjects - dropout.remaining[:, -1], dropout.subjects.sum()
    if not gone.any():
        sentences = ["Nobody drops out before the last visit."]
    else:
        groups = ", ".join(
            f"{percent(left / size)} in {quoted([group])}"
            for group, left, size in zip(dropout.groups, gone, dropout.subjects, strict=True)
        )
        sentences = [
            f"{gone.sum():,.0f} of {total:,.0f} subjects ({percent(gone.sum() / total)}) drop out "
            f"before {dropout.time} {dropout.times[-1]}{f': {groups}' if dropout.by else ''}."
        ]
    if dropout.returned:
        sentences.append(f"{counted(dropout.returned, 'subject')} missed a visit and came back.")
    sentences += [
        f"Drop-out follows the last recorded {quoted([value.measure])}: it was "
        f"{rounded(abs(value.difference))} {'higher' if value.difference > 0 else 'lower'} in "
        f"those who then left than in those who stayed ({pvalue_text(value.pvalue)})."
        for value in _followed(found)[:3]
    ]
    if dropout.last_values and not _followed(found):
        sentences.append("There is no sign that drop-out follows the last recorded value.")
    return sentences


def question(offer: Candidate) -> str:
    """To answer yes is to vouch for the claim."""
    claim = offer.claim
    column, mover = quoted([claim.column]), listed(claim.unrelated_to)
    opening = f"Among cases alike in {listed(claim.given)}, does" if claim.given else "Does"
    return (
        f"{opening} {mover} change only whether {column} is recorded, "
        f"and have nothing to do with {column} itself?"
    )


def sharpness(offer: Candidate) -> str:
    grade = "sharp" if offer.margin < _SHARP else "fair" if offer.margin < _FAIR else "blunt"
    spread = f"{offer.margin:.1f} standard deviations"
    if offer.margin < 0.1:
        spread = f"{rounded(offer.margin, 1)} standard deviations"
    if offer.margin_in_units is not None:
        spread = f"{rounded(offer.margin_in_units)} ({spread})"
    return (
        f"A {grade} test: it would show how far the missing values are from what MAR predicts, "
        f"to within about ±{spread}."
    )


def candidates_sentence(found: Diagnosis) -> str:
    """What stands above the questions, or in their place."""
    need = (
        "A test of MAR needs a column that changes who answers, but not the answer, "
        "such as a reminder sent at random."
    )
    if found.candidates:
        return f"{need} Only you can know that. Say yes only if you knew it before seeing the data."
    if found.predictors.empty:
        return f"{need} There is none here: no column is seen to change who answers."
    return (
        f"{need} There is none here: those that go with the gaps measure the same thing, "
        "or move the gaps too little for a test."
    )


def methods_sentences(found: Diagnosis) -> list[str]:
    """For a paper: what was done and found, in the past tense."""
    table, amounts = found.table, found.amounts
    if not found.incomplete:
        return [f"No value was missing in the {counted(len(table.names), 'analysed variable')}."]
    worst = amounts[amounts["missing"] > 0].nlargest(5, "missing")
    each = ", ".join(
        f"{quoted([name])} ({missing:,}; {percent(missing / (table.n_cases - skipped))})"
        for name, missing, skipped in worst.itertuples()
    )
    sentences = [
        f"Of {counted(table.n_cases, 'case')}, {found.n_incomplete:,} "
        f"({percent(found.n_incomplete / table.n_cases)}) had a missing value.",
        f"Values were {'most often ' * (len(found.incomplete) > len(worst))}missing in {each}.",
    ]
    if skipped := int(amounts["not_asked"].sum()):
        sentences.append(
            f"Questions that were not asked ({counted(skipped, 'cell')}) were not counted as "
            "missing, and percentages are of those asked."
        )
    if found.is_testable:
        design = ", allowing for the sampling design" * table.has_design
        sentences += [
            "Cases with and without each value were compared on the other variables by score "
            f"tests with a Bonferroni correction{design}.",
            _methods_finding(found),
        ]
    if not math.isnan(found.little.statistic) and not found.little.troubles:
        sentences.append(f"Little's test of MCAR gave {_little_figures(found.little)}.")
    return sentences


def _methods_finding(found: Diagnosis) -> str:
    pvalue, mcar = pvalue_text(found.mcar_pvalue), "missing completely at random (MCAR)"
    if found.mcar_pvalue > found.alpha:
        return f"These gave no evidence against values being {mcar} ({pvalue})."
    findings = [
        f"missingness in {quoted([column])} was associated with "
        f"{listed(_predictors(found, column), 3)}"
        for column in found.predictors["column"].unique()[:3]
    ]
    if leaving := [value.measure for value in _followed(found)]:
        findings = [f"drop-out was associated with the last recorded {listed(leaving)}"]
    return f"Values were not {mcar} ({pvalue}): {'; '.join(findings)}."


def _little_figures(little: Little) -> str:
    freedom = f"{counted(little.df, 'degree')} of freedom"
    return f"χ² = {little.statistic:,.1f} on {freedom} ({pvalue_text(little.pvalue)})"


def _predictors(found: Diagnosis, column: str) -> Sequence[str]:
    return list(found.predictors["predictor"][found.predictors["column"] == column])


def _followed(found: Diagnosis) -> list[LastValue]:
    values = found.dropout.last_values if found.dropout else ()
    return [value for value in values if value.pvalue <= found.alpha]


def _were(number: int) -> str:
    return "was" if number == 1 else "were"
