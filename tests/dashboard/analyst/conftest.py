from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

from marlr_core.analysis.pipeline import Source
from marlr_core.dashboard.analyst import work
from marlr_core.dashboard.analyst.visit import Visit

PAGE = Path(__file__).parents[3] / "pages" / "analyse.py"


class Page:
    """The analyst's page, driven by the labels that a user reads."""

    def __init__(self, data=None, **link):
        self.app = AppTest.from_file(str(PAGE), default_timeout=120)
        self.app.query_params.update(link)
        if data is not None:
            self.app.session_state["visit"] = Visit(Source("t.csv", data))
        self.run()

    @property
    def visit(self):
        return self.app.session_state["visit"]

    @property
    def table(self):
        return self.visit.results[work.DESCRIBING][1].table

    @property
    def text(self):
        kinds = ("subheader", "markdown", "caption", "error", "info", "toast", "code")
        texts = (own.value for kind in kinds for own in getattr(self.app, kind))
        return "\n".join(texts).replace("\\", "")

    def run(self):
        assert not self.app.run().exception, "the captured log has the traceback"
        return self

    def step(self, number):
        self.app.query_params["step"] = str(number)
        return self.run()

    def open(self, drawer):
        self.visit.view[drawer] = True
        return self.run()

    def widget(self, label):
        found = (own for own in self.app.main if isinstance(own, Widget))
        named = [own for own in found if own.label.replace("\\", "").startswith(label)]
        assert named, f"no {label!r} on the page:\n{self.text}"
        return named[0]

    def set(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def click(self, label):
        return self.set(label, True)


@pytest.fixture
def page():
    return Page
