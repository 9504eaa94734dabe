"""What the analyst takes away: the evidence in words, a JSON record and an HTML report."""
