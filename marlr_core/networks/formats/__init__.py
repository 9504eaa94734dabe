"""One parser for each format of network file."""
