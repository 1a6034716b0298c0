"""cocotb tests as a testbench: gather their files, and read their results."""
