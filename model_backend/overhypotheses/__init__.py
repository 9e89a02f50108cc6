"""Learning about feature variability (thesis chapter 4)."""
