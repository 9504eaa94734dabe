"""The analyst's own number: under MAR, under a shift, under a claim, and with no assumption."""
