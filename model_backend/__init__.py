"""The learners: arrays in, dataclasses out, with no knowledge of sessions, tasks or files."""
