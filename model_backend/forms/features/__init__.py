"""Forms for features, similarities and distances (thesis, section 6.2).

`data` scores a structure exactly, `search` finds the best one of each form, and `simulate` draws
data from the model.
"""
