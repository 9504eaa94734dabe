"""Text on its way into Streamlit's Markdown."""

import re
import string

_ESCAPES = str.maketrans({mark: "\\" + mark for mark in string.punctuation})
# Streamlit finds icons, emoji, links and arrows after it has removed backslashes. These are the
# places where an invisible word joiner breaks them up.
_FOUND_AFTER_ESCAPING = re.compile(
    r"(?<=:)(?=[\w+/-]+:|//)|(?<=@)|(?<=www)(?=\.)|(?<=[<>~-])(?=[>=-])", re.IGNORECASE
)


def literal(text: object) -> str:
    """Escape text so that Markdown shows it as it stands, on one line."""
    one_line = " ".join(str(text).split())
    return _FOUND_AFTER_ESCAPING.sub("\u2060", one_line).translate(_ESCAPES)


def coloured(markdown: str, colour: str) -> str:
    """Markdown in one of the theme's colours, to tie a word to its mark in a figure."""
    return f':color[{markdown}]{{foreground="{colour}"}}'
