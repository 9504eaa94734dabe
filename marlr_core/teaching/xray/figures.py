"""The X-ray: the estimated fracture rate, and who gets X-rayed."""

import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.teaching.shared.drawing import ESTIMATE, PHI, PSI, Bar, bars
from marlr_core.teaching.xray.model import FRACTURE_RATE, Clinic


def estimate_figure(clinic: Clinic) -> go.Figure:
    estimate = clinic.estimate()
    verdict = "✓" if clinic.is_mar else "✗ biased"
    found = [
        Bar(f"{group.name},<br>if X-rayed", group.fracture_rate, ESTIMATE)
        for group in clinic.groups()
    ]
    overall = [
        Bar("<b>Estimate</b>", estimate, theme.EM, verdict, hatched=not clinic.is_mar),
        Bar("<b>Truth</b>", FRACTURE_RATE, PHI),
    ]
    return bars([found, overall], "Share with a fracture")


def chances_figure(clinic: Clinic) -> go.Figure:
    """Under MAR the two bars of each group are equally long."""
    groups = [
        [
            Bar(f"{group.name},<br><b>{ankle}</b>", float(rate), PSI, hatched=ankle == "broken")
            for ankle, rate in zip(["broken", "whole"], group.xray_rates, strict=True)
        ]
        for group in clinic.groups()
    ]
    return bars(groups, "Chance of an X-ray")
