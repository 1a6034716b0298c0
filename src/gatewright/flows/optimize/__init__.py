"""`optimize` and `build --goal`: a smaller or faster design that does the same.

`job` runs the search: `evaluators` measure each version, `goal` scores it, and `gate` decides whether it may be kept.
"""

from gatewright.flows.optimize.command import optimize, synthesis_figures

__all__ = ["optimize", "synthesis_figures"]
