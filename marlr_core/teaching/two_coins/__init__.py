"""Lesson 2: MCAR, MAR and MNAR side by side."""
