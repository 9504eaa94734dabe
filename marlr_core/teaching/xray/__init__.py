"""Lesson 3: recording one more variable can make data MAR."""
