"""Dates, where a column's texts can be read in only one way."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from marlr_core.reading.numbers import is_date

_CLOCKS = ("", " %H:%M", " %H:%M:%S")
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d")
_DAYS_BY_NAME = ("%d-%b-%Y", "%d %b %Y", "%d%b%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")


def parse_dates(levels: pa.Array) -> NDArray[np.datetime64] | None:
    """None unless all are dates. 01/02/2024 needs another value that shows which is the day."""
    if not len(levels) or not all(map(is_date, levels[:20].to_pylist())):
        return None
    texts = pd.Index(levels.to_pandas())
    is_iso = re.match(r"\d{4}-\d\d-\d\d", texts[0])
    days = _DAYS_BY_NAME if re.search("[A-Za-z]", texts[0]) else _DAYS
    forms = ["ISO8601"] if is_iso else [day + clock for day in days for clock in _CLOCKS]
    readings = (_read(texts, form) for form in forms if not _read(texts[:1], form).hasnans)
    whole = [reading for reading in readings if not reading.hasnans]
    if not whole or not all(reading.equals(whole[0]) for reading in whole):
        return None
    return whole[0].tz_localize(None).as_unit("us").to_numpy()


def _read(texts: "pd.Index[Any]", form: str) -> pd.DatetimeIndex:
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True)
