"""The analyses of a results section, made from an export alone."""
