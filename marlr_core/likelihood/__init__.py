"""The three terms of the likelihood ratio, and the ratio."""
