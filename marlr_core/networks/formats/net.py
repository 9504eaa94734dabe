"""Hugin's NET language, for discrete chance nodes."""

import re

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.networks.formats.blocks import QUOTED, blocks, without_comments, words
from marlr_core.networks.formats.nodes import Family, Outline, outline
from marlr_core.networks.network import Network


def read_net(text: str) -> Network:
    variables, families = [], []
    for heading, body in _definitions(without_comments(text, r"%.*|//.*")):
        if heading.startswith("potential"):
            child, *parents = words(re.sub(r"[()|,]", " ", heading.removeprefix("potential"))) or [
                ""
            ]
            families.append(Family(child, parents, re.sub(r"[()]", " ", _attribute(body, "data"))))
        elif match := re.fullmatch(r"(?:discrete\s+)?node\s+(.+)", heading):
            states = _attribute(body, "states").removeprefix("(").removesuffix(")")
            variables.append((match[1], [word for word in words(states) if word != ","]))
        elif heading != "net":
            raise InputError(f"{heading[:40]!r} is not a discrete chance node.")
    parts = outline(variables, families)
    return parts.network(_table(parts, family) for family in parts.families)


def _definitions(text: str) -> list[tuple[str, str]]:
    """The file's blocks. Newer versions of Hugin wrap them all in one class."""
    found = list(blocks(text))
    if len(found) == 1 and found[0][0].startswith("class"):
        return [(heading.rpartition(";")[2].strip(), body) for heading, body in blocks(found[0][1])]
    return found


def _attribute(body: str, name: str) -> str:
    for statement in re.findall(rf'(?:{QUOTED}|[^;"])++', body):
        key, _, value = statement.partition("=")
        if key.strip() == name:
            return str(value.strip())
    return ""


def _table(parts: Outline, family: Family) -> Floats:
    """NET rows are weights, and a potential with no data is uniform."""
    weights = parts.numbers(family) if family.source else np.ones(parts.shape(family))
    totals = abs(weights).sum(axis=-1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)
