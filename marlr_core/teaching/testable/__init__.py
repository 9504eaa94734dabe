"""Lesson 5: from an untestable assumption to the likelihood ratio."""
