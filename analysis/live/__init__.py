"""One session at one moment: what the person saw and answered, and what each model believed."""
