"""The steps of the teaching pages, one module a lesson."""
