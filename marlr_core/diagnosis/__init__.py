"""What the recorded values show about the gaps, with no belief stated."""
