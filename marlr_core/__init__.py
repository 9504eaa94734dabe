"""Test the missing-at-random assumption against a Bayesian network model."""
