"""Read a network from a BIF, XMLBIF, NET or XDSL file, and write one as BIF.

pgmpy's readers are not used: they split NET levels at spaces, stop at Hugin's comments, drop
GeNIe's deterministic nodes, and return part of a network for a truncated file.
"""

import re

from charset_normalizer import from_bytes

from marlr_core.errors import InputError
from marlr_core.networks.formats.bif import read_bif, write_bif
from marlr_core.networks.formats.net import read_net
from marlr_core.networks.formats.xml import read_xml
from marlr_core.networks.network import Network

SUFFIXES = ("bif", "xmlbif", "bifxml", "xml", "net", "xdsl")
MAX_MEGABYTES = 10


def read_network(data: bytes, filename: str) -> Network:
    """The network in a file's bytes. The content decides the format; the name is for messages."""
    try:
        return _parse(data)
    except InputError as error:
        raise InputError(f"The network file {filename!r} can't be used. {error}") from None


def to_bif(network: Network) -> str:
    """BIF text that `read_network` reads back exactly.

    Characters that BIF can't hold are percent-encoded: other programs show `very%20high`.
    """
    return write_bif(network)


def _parse(data: bytes) -> Network:
    if len(data) > MAX_MEGABYTES * 1_000_000:
        raise InputError(f"It is larger than {MAX_MEGABYTES} MB.")
    decoded = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    text = str(decoded or "").strip()
    if text.startswith("<"):
        return read_xml(text)
    is_net = re.search(r"\bstates\s*=\s*\(", text) and not re.search(r"\btype\s+discrete\b", text)
    return read_net(text) if is_net else read_bif(text)
