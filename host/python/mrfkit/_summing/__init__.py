"""Finds the Markov network in a model's log density, and sums its discrete variables out.

A framework's reader turns the density into a `graph`, whose elements each know the variables that they depend on.
`terms` splits its sums, `tables` evaluates each term for all states of its scope, and `network` sums the tables out.
All index arithmetic is done in numpy, once. Whatever depends on a continuous parameter is left to the `framework`.
"""
