"""Tossed coins as HTML, which unlike a chart's markers shrinks with the screen."""

from math import ceil, sqrt

from marlr_core.figures import theme
from marlr_core.teaching.one_coin.model import Tosses
from marlr_core.teaching.shared.drawing import HIDDEN, SEEN

MOST_COINS = 1000
_WIDTH_TO_HEIGHT = 2.8
_FEWEST_COLUMNS = 9

_STYLE = f"""<style>
.tray {{ container-type: inline-size; aspect-ratio: {_WIDTH_TO_HEIGHT - 0.15}; max-height: 50vh; }}
.tray div {{ display: grid; font-weight: 700; line-height: 1; }}
.tray b {{
  aspect-ratio: 1; margin: 5%; display: grid; place-items: center; box-sizing: border-box;
  border-radius: 50%; border: 0.1em solid {SEEN}; min-width: 0; min-height: 0;
}}
.tray .H {{ background: {SEEN}; color: white; }}
.tray .hidden {{ border: 0.1em dashed {HIDDEN}; border-radius: 15%; color: {HIDDEN}; }}
.tray .hidden.H {{ background: {HIDDEN}; color: white; }}
.tray .covered {{ background: {theme.translucent(HIDDEN, 0.15)}; }}
</style>"""


def coin_tray(tosses: Tosses, *, uncovered: bool) -> str:
    """The latest tosses. Heads are filled, tails hollow, and hidden coins sit in square boxes."""
    coins = [
        _coin("H" if heads else "T", seen=seen, uncovered=uncovered)
        for heads, seen in zip(tosses.heads[-MOST_COINS:], tosses.seen[-MOST_COINS:], strict=True)
    ]
    rows = ceil(sqrt(len(coins) / _WIDTH_TO_HEIGHT))
    columns = max(_FEWEST_COLUMNS, ceil(rows * _WIDTH_TO_HEIGHT))
    grid = f"grid-template-columns: repeat({columns}, 1fr); font-size: {58 / columns:.2f}cqw"
    tally = tosses.tally
    label = f"{tally.heads} heads, {tally.tails} tails and {tally.hidden} hidden coins"
    return (
        f'{_STYLE}<div class="tray" role="img" aria-label="{label}">'
        f'<div style="{grid}">{"".join(coins)}</div></div>'
    )


def _coin(face: str, *, seen: bool, uncovered: bool) -> str:
    if seen:
        return f'<b class="{face}">{face}</b>'
    return (
        f'<b class="hidden {face}">{face}</b>' if uncovered else '<b class="hidden covered">?</b>'
    )
