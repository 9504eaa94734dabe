"""Lesson 7: a reminder sent at random makes MAR testable for an income."""
