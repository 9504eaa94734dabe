"""From the statistic to a calibrated verdict."""
