"""Names and numbers inside a sentence."""

from collections.abc import Mapping, Sequence
from os.path import commonprefix


def quoted(texts: Sequence[str], most: int = 5) -> str:
    """A few of the user's own texts, short enough for a sentence."""
    shown = [f"“{text[:60]}{'…' * (len(text) > 60)}”" for text in texts[:most]]
    return ", ".join(shown) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shortened(texts: Sequence[str], length: int = 40) -> list[str]:
    """Each text in at most `length` characters, cut in the middle. Unequal texts stay unequal."""
    short = {text: _cut(text, length) for text in texts}
    for alike in _collisions(short):
        # They differ only in what was cut, so show that in place of the ends.
        start = len(commonprefix(alike))
        word = alike[0].rfind(" ", 0, start) + 1
        start = word if start - word < length // 3 else start - length // 4
        for text in (text for text in alike if len(text) > length):
            kept = f"{text[: length // 4]}…{text[start:]}" if start > length // 4 else text
            short[text] = kept if len(kept) <= length else f"{kept[: length - 1]}…"
    for alike in _collisions(short):
        for text in (text for text in alike if len(text) > length):
            number = f" #{list(short).index(text) + 1}"
            short[text] = _cut(short[text], length - len(number)) + number
    return [short[text] for text in texts]


def _cut(text: str, length: int) -> str:
    head = (length - 1) * 2 // 5
    return text if len(text) <= length else f"{text[:head]}…{text[head + 1 - length :]}"


def _collisions(short: Mapping[str, str]) -> list[list[str]]:
    alike: dict[str, list[str]] = {}
    for text, cut in short.items():
        alike.setdefault(cut, []).append(text)
    return [texts for texts in alike.values() if len(texts) > 1]
