"""From bytes to text, for tables and network files alike."""

import codecs

from charset_normalizer import from_bytes

from marlr_core.errors import InputError

# No detector tells the single-byte code pages apart on a short table, so only one is tried.
_USUAL = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the name of the encoding in which it was read."""
    tried = [codec_name(encoding)] if encoding else _USUAL
    # The library judges samples as prose, and takes a table full of £, ≤ and ? for noise.
    found = from_bytes(data, steps=1, chunk_size=1, threshold=10, cp_isolation=tried).best()
    if found is None:
        raise wrong_encoding(encoding or "UTF-8, UTF-16 or Windows-1252")
    return str(found), codec_name(found.encoding)


def codec_name(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise InputError(
            f"{encoding!r} is not an encoding. Give a name such as utf-8, cp1250 or shift-jis."
        ) from None


def wrong_encoding(tried: str) -> InputError:
    return InputError(
        f"The file's text is not in {tried}. Save it as UTF-8 or, for a table, state its "
        "encoding: latin1 for Western Europe, cp1250 for Central Europe or cp1251 for Cyrillic."
    )
