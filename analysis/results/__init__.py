"""The public face of each learner: a table in, a `Result` out."""
