"""Tests of missing at random, as numbers."""
