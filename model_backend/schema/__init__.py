"""The schema learner of chapter 5: objects fall into causal types, learned from few trials.

`evidence` and `parameters` need only the standard library. `predict` holds the functions to call.
"""
