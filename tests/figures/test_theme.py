import tomllib

import plotly.graph_objects as go
import pytest

from marlr_core.cli.serve import app_path
from marlr_core.figures import theme


def luminance(colour):
    """Relative luminance, as WCAG 2 defines it."""
    channels = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_every_colour_stands_out_from_the_page(mode):
    config = tomllib.loads((app_path().parent / ".streamlit/config.toml").read_text())
    page = luminance(config["theme"][mode]["backgroundColor"])
    for colour in theme.SERIES:
        darker, lighter = sorted([page, luminance(colour)])
        assert (lighter + 0.05) / (darker + 0.05) >= 3, colour


def test_styling_keeps_what_a_figure_chose_and_reaches_every_axis():
    layout = {"margin": {"t": 0}, "xaxis2": {"title": {"text": "LR"}}, "legend": {"x": 1}}
    styled = theme.styled(go.Figure(layout=layout), height=200).layout
    assert (styled.margin.t, styled.margin.l, styled.legend.x, styled.height) == (0, 8, 1, 200)
    assert (styled.xaxis2.title.text, styled.xaxis2.title.font.size) == ("LR", 15)


def test_plain_leaves_nothing_for_plotly_to_interpret():
    assert theme.plain("<b>$x$ & %{y}") == "&lt;b&gt;&#36;x&#36; &amp; &#37;{y}"
