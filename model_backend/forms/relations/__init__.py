"""Forms for binary and frequency relations (thesis, section 6.3).

`data` scores a structure exactly, `search` finds the best one of each form, and `simulate` draws
data from the model.
"""
