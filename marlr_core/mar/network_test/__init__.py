"""The test of MAR under a categorical Bayesian network. Start at `test.py`."""
