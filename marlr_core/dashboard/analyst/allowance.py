"""A visit's part of the server's memory for uploads."""

from streamlit.runtime.scriptrunner import get_script_run_ctx

from marlr_core.dashboard.analyst.visit import Visit
from marlr_core.dashboard.memory import BUDGET

# Fitted to the memory held after imputing 100,000 rows of 20 digits, and of 20 decimal numbers.
_PER_BYTE, _PER_CELL = 8, 40


def hold_file(visit: Visit) -> None:
    BUDGET.hold_file(_session(), visit.token, len(visit.source.data), visit.close)


def hold_table(visit: Visit) -> None:
    """Raises `InputError` if there is no room. The cells count once they have been read."""
    reading, cells = visit.view.get("cells", (None, 0))
    known = cells if reading == visit.choices.reading else 0
    size = _PER_BYTE * len(visit.source.data) + _PER_CELL * known
    BUDGET.hold_table(_session(), visit.token, size, visit.close)


def release(visit: Visit) -> None:
    visit.close()
    BUDGET.release(_session(), visit.token)


def _session() -> str:
    context = get_script_run_ctx()
    assert context
    return context.session_id
