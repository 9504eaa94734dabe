"""Read a network from a BIF, XMLBIF, NET or XDSL file, and write one as BIF.

pgmpy's readers are not used: they split NET levels at spaces, stop at Hugin's comments, drop
GeNIe's deterministic nodes, and return part of a network for a truncated file.
"""

import re

from marlr_core.errors import InputError
from marlr_core.networks.formats.bif import read_bif, write_bif
from marlr_core.networks.formats.net import read_net
from marlr_core.networks.formats.nodes import Outline
from marlr_core.networks.formats.xml import read_xml
from marlr_core.networks.network import Network
from marlr_core.reading.encoding import decode

SUFFIXES = ("bif", "xmlbif", "bifxml", "xml", "net", "xdsl")
MAX_MEGABYTES = 10


def read_outline(data: bytes, filename: str) -> Outline:
    """The graph and levels in a file's bytes. The content decides the format."""
    try:
        return _parse(data)
    except InputError as error:
        raise InputError(f"The network file {filename!r} can't be used. {error}") from None


def read_network(data: bytes, filename: str) -> Network:
    """The same with its tables, which only a simulation needs."""
    parts = read_outline(data, filename)
    try:
        return parts.network()
    except InputError as error:
        raise InputError(
            f"The network file {filename!r} can serve as a model to test, but no data can be "
            f"simulated from it. {error}"
        ) from None


def to_bif(network: Network) -> str:
    """BIF text that `read_network` reads back exactly.

    Names that BIF can't hold are escaped: other programs show `very%20high` and `_0.5`.
    """
    return write_bif(network)


def _parse(data: bytes) -> Outline:
    if len(data) > MAX_MEGABYTES * 1_000_000:
        raise InputError(f"It is larger than {MAX_MEGABYTES} MB.")
    text = decode(data)[0].strip()
    if text.startswith("<"):
        return read_xml(text)
    is_net = re.search(r"\bstates\s*=\s*\(", text) and not re.search(r"\btype\s+discrete\b", text)
    return read_net(text) if is_net else read_bif(text)
