"""The pictures of the teaching pages, one module a lesson."""
