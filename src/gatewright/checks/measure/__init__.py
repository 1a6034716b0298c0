"""How large and how fast a design is, once it is mapped to cells.

`check.Measure` maps it to a Liberty library under a `recipes.Recipe` and times it. `fpga.MapToFpga` counts LUTs.
"""
