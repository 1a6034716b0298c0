"""Choose among designs when no oracle is trusted.

`field` finds the usable candidates and how they behave, and `trials` runs untrusted tests on them. `consensus` and
`published` rank them from those facts. `choose` puts the steps in order, and `questions` takes up what stays open.
"""
