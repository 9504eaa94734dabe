"""Lesson 6: guess the mechanism behind a table."""
