"""The spellings that mean "missing", and those that only might."""

import re

# Lower case, because a marker counts in any case.
DEFAULT_MARKERS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "."})

_LIKELY_WORD = re.compile(
    r"unknown|unk|missing|miss|refused|refusal|declined|blank|empty|nil|undefined|unspecified"
    r"|unanswered|skipped|dk|d/k|dk/na|n\.a\.?|n\.d\.?|n/d|k\.a\.?|nat|<na>|\\n|\.[a-z]"
    r"|(do not|don['’]?t) know|no (answer|response|data|reply)|prefer not to (say|answer)"
    r"|not (known|stated|answered|available|recorded|reported|applicable|asked|specified)"
    r"|[-–—*?.]+|#[a-z/0]+[!?]|#nv|-?inf(inity)?",
    re.IGNORECASE,
)


def is_marker(text: str) -> bool:
    return text.strip().lower() in DEFAULT_MARKERS


def might_be_marker(text: str) -> bool:
    """Whether this is a word that surveys and spreadsheets often write for a missing value."""
    return _LIKELY_WORD.fullmatch(text) is not None
