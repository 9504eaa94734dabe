"""How much a probability depends on what is assumed about the missing values."""
