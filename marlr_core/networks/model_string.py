"""bnlearn's model strings, such as `[A][B|A][C|A:B]`.

A name that holds one of `[ ] | : "`, or has spaces at its ends, is written as a JSON string.
"""

import json
import re
from collections import Counter

from marlr_core.errors import InputError
from marlr_core.networks.network import Structure

_NAME = r'\s*+(?:"(?:[^"\\]|\\.)*+"\s*+|[^][|:"]++)'
_FAMILY = re.compile(rf"\s*+\[({_NAME})(?:\|({_NAME}(?::{_NAME})*+))?\]\s*+")
_PLAIN_NAME = re.compile(r'[^][|:"]+')


def parse_model_string(text: str) -> Structure:
    """Read a graph: one pair of brackets a variable, with its parents after the bar."""
    families = _families(text)
    names = [child for child, _ in families]
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(
                f"The model string gives {name!r} {times} times. "
                "List all of its parents in one pair of brackets, as in [C|A:B]."
            )
    edges = [(parent, child) for child, parents in families for parent in parents]
    declared = set(names)
    for parent, child in edges:
        if parent not in declared:
            raise InputError(
                f"The model string makes {parent!r} a parent of {child!r}, but gives it no "
                "brackets of its own. Give each column a pair, and put colons between parents, "
                "as in [A][B][C|A:B]."
            )
    return Structure.from_edges(names, edges)


def to_model_string(structure: Structure) -> str:
    """Write a graph so that `parse_model_string` gives it back."""
    names = [_quoted(name) for name in structure.names]
    return "".join(
        f"[{child}|{':'.join(names[parent] for parent in parents)}]" if parents else f"[{child}]"
        for child, parents in zip(names, structure.parents, strict=True)
    )


def _families(text: str) -> list[tuple[str, list[str]]]:
    families: list[tuple[str, list[str]]] = []
    position = 0
    while position < len(text) or not families:
        match = _FAMILY.match(text, position)
        if match is None:
            raise InputError(
                f"The model string can't be read from {text[position : position + 30]!r} on. "
                "Write it like [A][B|A][C|A:B], with double quotes around a name that holds "
                "a bracket, a bar or a colon."
            )
        parents = re.findall(_NAME, match[2] or "")
        families.append((_unquoted(match[1]), [_unquoted(parent) for parent in parents]))
        position = match.end()
    return families


def _quoted(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name) and name == name.strip() and name.isprintable():
        return name
    return json.dumps(name, ensure_ascii=False)


def _unquoted(token: str) -> str:
    token = token.strip()
    if not token.startswith('"'):
        return token
    try:
        return str(json.loads(token, strict=False))
    except json.JSONDecodeError:
        raise InputError(f"In the model string's {token}, write each backslash twice.") from None
