"""Evidence about a testbench in stages, from its text to its full fault campaign, and where its misses come from."""
