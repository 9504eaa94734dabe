"""The distribution of LR over simulated data sets."""

import streamlit as st

st.title("Can the data tell that they are not missing at random?")
