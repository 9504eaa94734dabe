"""The spellings that mean "missing", and those that only might."""

import re

_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc!"
# Lower case, because a marker counts in any case.
DEFAULT_MARKERS = frozenset(
    {"", "?", "na", "n/a", "nan", "null", ".", *_SPREADSHEET_ERRORS.split()}
)

# Signs alone, or with a flag such as the c of a confidential figure.
_SIGNS = r"[-–—*?.:/_…]+( [a-z]{1,3})?"
_PHRASES = (
    r"unknown|missing|refused|refusal|declined|unanswered|skipped|inapplicable"
    r"|(do not|don['’]?t) know|no (answer|response|data|reply|information)"
    r"|prefer not to (say|answer)|not (known|stated|answered|available|recorded|reported"
    r"|applicable|asked|specified|ascertained|measured|done|in universe)"
    r"|keine angabe|wei(ß|ss) nicht|verweigert|unbekannt|ne sait pas|inconnu|sans réponse"
    r"|no (sabe|contesta)|desconocido|onbekend"
)
_PHRASE = re.compile(rf"\b({_PHRASES})\b", re.IGNORECASE)
_LIKELY_WORD = re.compile(
    rf"[(\[<]?({_PHRASES})[)\]>]?|{_SIGNS}|miss|blank|empty|nil|undefined|unspecified"
    r"|dk|d/k|dk/na|ns/nc|nsp|nr|n\.[adr]\.?|n/[dr]|k\.a\.?|nat|<na>|\\n|\.[a-z]"
    r"|unk|ni|nask|asku|nav|navu|msk"  # The null flavours of HL7, which clinical databases use.
    r"|#[a-z/0]+[!?]|#nv|[-+]?inf(inity)?",
    re.IGNORECASE,
)


def is_marker(text: str) -> bool:
    return text.strip().lower() in DEFAULT_MARKERS


def might_be_marker(text: str) -> bool:
    """Whether this is a word that surveys and spreadsheets often write for a missing value."""
    return _LIKELY_WORD.fullmatch(text) is not None


def is_sign(text: str) -> bool:
    return re.fullmatch(_SIGNS, text) is not None


def speaks_of_missing(label: str) -> bool:
    """Whether a code's label says that there is no answer, as "Not asked in this wave" does."""
    is_word = is_marker(label) and any(map(str.isalpha, label))
    return is_word or _PHRASE.search(label) is not None
