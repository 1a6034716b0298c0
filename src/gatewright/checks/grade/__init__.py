"""The checks that grade a testbench. `checks.variants` runs the mutants, and `checks.compare` qualifies survivors."""
