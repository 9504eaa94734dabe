"""From an analyst's file to a picture, a verdict, their number and a section for their paper."""

from marlr_core.dashboard.analyst.path import show_path
from marlr_core.dashboard.analyst.upload import choose_file

if visit := choose_file():
    show_path(visit)
