"""Compare designs with no testbench, by proof and by simulation.

`check.Compare` decides one pair. For many designs, `stimulus.stimulus` makes rows for a `drive.Drive`, and
`bench.respond` runs them all on those rows.
"""
