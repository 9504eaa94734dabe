"""Lesson 4: many parameters, one likelihood."""
