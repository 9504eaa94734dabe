"""The networks that ship with marlr: six published ones, and the paper's random ones."""

import json
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations

import numpy as np

from marlr_core.errors import InputError
from marlr_core.networks.network import Network, Structure

_AUTHORS = {
    "asia": "Lauritzen and Spiegelhalter (1988)",
    "alarm": "Beinlich, Suermondt, Chavez and Cooper (1989)",
    "cancer": "Korb and Nicholson (2010)",
    "survey": "Scutari and Denis (2021)",
    "sachs": "Sachs, Perez, Pe'er, Lauffenburger and Nolan (2005)",
    "child": "Spiegelhalter and Cowell (1992)",
}
RANDOM_EDGES = {"simple": 0, "medium": 14, "dense": 21}
BUNDLED = (*_AUTHORS, *RANDOM_EDGES)

_RANDOM_NAMES = tuple("ABCDEFG")
_PAIRS = tuple(combinations(range(len(_RANDOM_NAMES)), 2))
MAX_EDGES = len(_PAIRS)


@cache
def load_bundled(name: str) -> Network:
    """One of `BUNDLED`. Every caller gets the same object, so leave its tables as they are."""
    if name in RANDOM_EDGES:
        return random_network(RANDOM_EDGES[name])
    if name not in _AUTHORS:
        raise InputError(f"No bundled network is called {name!r}. Choose: {', '.join(BUNDLED)}.")
    path = files("marlr_core.networks") / "repository" / f"{name}.json"
    nodes = json.loads(path.read_bytes())
    edges = [(parent, child) for child, node in nodes.items() for parent in node["parents"]]
    tables = [np.array(node["table"], dtype=np.float64) for node in nodes.values()]
    return Network(
        Structure.from_edges(list(nodes), edges),
        tuple(tuple(node["levels"]) for node in nodes.values()),
        # The published tables are rounded, so some rows miss 1 in the seventh decimal.
        tuple(table / table.sum(axis=-1, keepdims=True) for table in tables),
    )


def credit(name: str) -> str:
    """One sentence on where a bundled network comes from."""
    if name in RANDOM_EDGES:
        return (
            f"Seven binary variables with {RANDOM_EDGES[name]} random edges and random tables, "
            "built as in Jaeger (2006)."
        )
    return f"{_AUTHORS[name]}, from the bnlearn repository (Scutari 2010), CC BY-SA 3.0."


@lru_cache(maxsize=64)
def random_network(edges: int, seed: int = 0) -> Network:
    """Seven binary variables with `edges` random edges and uniformly random tables.

    For one seed, each further edge keeps the earlier edges and table rows.
    """
    if not 0 <= edges <= MAX_EDGES:
        raise InputError(f"Seven variables can have 0 to {MAX_EDGES} edges, not {edges}.")
    rng = np.random.default_rng(seed)
    chosen = {_PAIRS[index] for index in rng.permutation(MAX_EDGES)[:edges]}
    parents, tables = [], []
    for child in range(len(_RANDOM_NAMES)):
        linked = [(earlier, child) in chosen for earlier in range(child)]
        given_all_earlier = rng.dirichlet((1, 1), size=(2,) * child)
        parents.append(tuple(earlier for earlier in range(child) if linked[earlier]))
        rows = tuple(slice(None) if link else 0 for link in linked)
        tables.append(given_all_earlier[rows].copy())
    levels = (("yes", "no"),) * len(_RANDOM_NAMES)
    return Network(Structure(_RANDOM_NAMES, tuple(parents)), levels, tuple(tables))
