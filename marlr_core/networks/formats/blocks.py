"""The `heading { body }` layout that BIF and NET files share."""

import re
from collections.abc import Iterator

from marlr_core.errors import InputError

QUOTED = r'"(?:[^"\\\n]|\\.)*+"'


def without_comments(text: str, comment: str) -> str:
    """Blank whatever matches the pattern `comment` outside quotes."""
    return re.sub(rf"({QUOTED})|{comment}", lambda match: match[1] or " ", text)


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """The heading and body of each outermost pair of braces."""
    depth = heading_start = body_start = 0
    for match in re.finditer(rf"{QUOTED}|[{{}}]", text):
        if match[0] == "{":
            body_start = body_start if depth else match.end()
            depth += 1
        elif match[0] == "}":
            depth -= 1
            if depth < 0:
                raise InputError("It closes a brace that it never opened.")
            if depth == 0:
                yield text[heading_start : body_start - 1].strip(), text[body_start : match.start()]
                heading_start = match.end()
    rest = " ".join(text[heading_start:].split())
    if rest and (depth or heading_start):
        raise InputError(f"It is truncated: it ends in the middle of {rest[:40]!r}.")


def unquoted(word: str) -> str:
    word = word.strip()
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if re.fullmatch(QUOTED, word) else word


def words(text: str) -> list[str]:
    """Names set apart by spaces, each bare or in quotes."""
    return [unquoted(word) for word in re.findall(rf'{QUOTED}|[^\s"]+', text)]
