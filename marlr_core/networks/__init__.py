"""Discrete Bayesian networks: the type, the bundled ones, and ways to state one."""
