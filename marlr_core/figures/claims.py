"""The evidence of a claim's test."""

import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.figures.diagnosis_axes import labels
from marlr_core.mar.claim_test.result import ClaimTest
from marlr_core.phrases import percent, shortened

_Z_95 = 1.96


def profile_figure(test: ClaimTest) -> go.Figure | None:
    """The completed column across the groups of X, which MAR and the claim make flat."""
    if (profile := test.profile) is None or len(profile.groups) < 2:
        return None
    places = list(range(len(profile.groups)))
    figure = go.Figure()
    figure.add_scatter(
        x=[profile.overall] * 2,
        y=[-0.5, len(places) - 0.5],
        mode="lines",
        line={"color": theme.NULL, "dash": "dash"},
        name="If MAR and the claim hold",
        hoverinfo="name",
    )
    figure.add_scatter(
        x=profile.completed,
        y=places,
        mode="markers",
        marker={"color": theme.MAR, "size": 12},
        error_x={"array": _Z_95 * profile.errors, "thickness": 2, "width": 0},
        name="Gaps filled under MAR, with 95% interval",
        hovertemplate="%{x:.4~r}<extra></extra>",
    )
    column, by = map(theme.plain, shortened([test.claim.column, profile.by], 28))
    measure = f"Mean {column}"
    if test.level is not None:
        measure = f"Share with {column} = {theme.plain(shortened([test.level], 16)[0])}"
    ticks = [
        f"{group}<br>{percent(share)} missing"
        for group, share in zip(labels(profile.groups), profile.missing, strict=True)
    ]
    figure.update_layout(
        xaxis={
            "title": measure + ", adjusted" * bool(test.claim.given),
            "tickformat": ".0%" if test.level else None,
            "exponentformat": "none",
        },
        yaxis={
            "title": by,
            "tickvals": places,
            "ticktext": ticks,
            "autorange": "reversed",
            "showgrid": False,
        },
    )
    return theme.styled(figure, height=170 + 46 * len(places))
