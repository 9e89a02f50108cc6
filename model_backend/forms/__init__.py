"""Structural forms as graph grammars, and the discovery of form (thesis, chapter 6)."""
