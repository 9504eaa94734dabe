"""Lesson 1: hiding tosses, from harmless to hopeless."""
