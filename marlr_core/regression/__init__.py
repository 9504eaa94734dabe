"""Flexible regressions on a table's variables, imputation, and variances under a design."""
