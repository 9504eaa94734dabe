"""What the rows and the gaps of a table mean."""
