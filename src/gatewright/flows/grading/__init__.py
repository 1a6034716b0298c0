"""The steps of a grade, which `grade`, `testbench`, `build` and the rewards share."""
