"""The Psych-DS export: writing it from stored sessions, and reading it back."""
