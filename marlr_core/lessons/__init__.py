"""The small models behind the teaching pages. Only the mystery tables need compiled code."""
