"""The dashboard's navigation. Start it with `marlr` or `streamlit run app.py`."""

from importlib.util import find_spec
from pathlib import Path

import streamlit as st

# Each page's file, URL, title and icon.
PAGES = {
    "Learn": [
        ("one_coin", "one-coin", "One coin", "toll"),
        ("two_coins", "two-coins", "Two coins", "join"),
        ("xray", "x-ray", "The X-ray", "radiology"),
        ("hidden_coin", "hidden-coin", "The hidden coin", "visibility_off"),
        ("testable", "testable", "When MAR is testable", "rule"),
        ("mystery", "mystery", "Mystery data", "mystery"),
    ],
    "Explore": [
        ("explore", "explore", "Simulate the statistic", "bar_chart"),
        ("paper", "paper", "The paper's figures", "article"),
    ],
    "Test": [("analyse", "analyse", "Test your data", "upload_file")],
}

# Streamlit has no slot in its top bar, and a row of its own would push every page down.
GLOSSARY_IN_TOP_BAR = """<style>
div:has(> .st-key-glossary) { position: fixed; top: 0.6rem; right: 3.5rem; z-index: 999991; }
</style>"""


def main() -> None:
    st.set_page_config(page_icon=":material/data_alert:", layout="wide")
    pages = {
        group: [
            st.Page(
                f"pages/{file}.py",
                title=title,
                icon=f":material/{icon}:",
                url_path=url,
                default=file == "explore",
            )
            for file, url, title, icon in members
            if (Path(__file__).parent / f"pages/{file}.py").exists()
        ]
        for group, members in PAGES.items()
    }
    page = st.navigation(pages, position="top")
    if find_spec("marlr_core.dashboard.glossary"):
        from marlr_core.dashboard.glossary import show_glossary

        st.html(GLOSSARY_IN_TOP_BAR)
        with st.container(key="glossary", width="content"):
            show_glossary()
    page.run()


# With a plain script, a link to a page on a cold server would bypass this navigation.
app = st.App(main)
