"""Markov chain Monte Carlo for many objects, and for pairs. `chains.sample` is the way in.

A *group* is the causes that share their parameters: the objects of one type, or the pairs from one
pair of types. Its *powers* are an arrow rate, a polarity rate, and a mean and deviation of logit
strength. A cause's *state* is its category (generative, preventive or inert) and logit strength.

Powers and states hold each other in place, so a sweep integrates out each in turn. Types split and
merge given the states (`seating`). Powers and b move with the states summed out (`powers`,
`background`). Then every cause draws a new state, and every object a new type (`sweep`).
"""
