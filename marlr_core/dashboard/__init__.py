"""Widgets, session state and shared workers: the only Streamlit imports in the package."""
