"""The sections of the page on which an analyst tests a file."""
