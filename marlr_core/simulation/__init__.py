"""Incomplete data drawn from a network and a coarsening mechanism."""
