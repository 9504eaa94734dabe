import pytest
from streamlit.testing.v1 import AppTest

from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.files import to_bif


def script(suggested):
    import streamlit as st

    from marlr_core.dashboard.analyst.model import choose_model
    from marlr_core.errors import InputError

    if st.toggle("Shown", True):
        try:
            st.text(choose_model(st.session_state.get("columns", "abc"), suggested).name)
        except InputError as error:
            st.text(str(error))


def section(way=None, suggested="auto"):
    app = AppTest.from_function(script, args=(suggested,), default_timeout=60).run()
    return app.pills[0].set_value(way).run() if way else app


def hidden_and_shown(app):
    return app.toggle[0].set_value(False).run().toggle[0].set_value(True).run()


@pytest.mark.parametrize("suggested", ["auto", "tree", "naive-bayes:b", "[a][b|a][c]"])
def test_the_suggested_model_needs_no_click(suggested):
    assert section(suggested=suggested).text[0].value == suggested


def test_typed_text_is_kept_and_opens_no_file(tmp_path):
    app = section("stated").text_area[0].set_value("[a|b][b|a][c]").run()
    assert "cycle" in hidden_and_shown(app).text[0].value
    path = tmp_path / "asia.bif"
    path.write_text(to_bif(load_bundled("asia")))
    assert "is not a model" in app.text_area[0].set_value(str(path)).run().text[0].value


def test_edges_come_back_with_their_column():
    app = section("edges", "[a][b|a][c|b]")
    app.session_state["columns"] = "ab"
    assert app.run().text[0].value == "[a][b|a]"
    app.session_state["columns"] = "abc"
    assert app.run().text[0].value == "[a][b|a][c|b]"


def test_an_uploaded_network_is_kept_and_a_truncated_one_named():
    data = to_bif(load_bundled("asia")).encode()
    app = section("file").file_uploader[0].set_value(("mine.bif", data, "text/plain")).run()
    assert hidden_and_shown(app).text[0].value == "mine.bif"
    app.file_uploader[0].set_value(("cut.bif", data[:-9], "text/plain")).run()
    assert "truncated" in app.text[0].value
