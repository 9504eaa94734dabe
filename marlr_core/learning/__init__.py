"""Structures learned from incomplete data, and the tables of counts behind them."""
