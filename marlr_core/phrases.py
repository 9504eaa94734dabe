"""Names and numbers inside a sentence."""

from collections.abc import Sequence


def quoted(texts: Sequence[str], most: int = 5) -> str:
    """A few of the user's own texts, short enough for a sentence."""
    shown = [f"“{text[:60]}{'…' * (len(text) > 60)}”" for text in texts[:most]]
    return ", ".join(shown) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
