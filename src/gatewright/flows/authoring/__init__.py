"""How `testbench` gets its result: the rounds of writing, what is delivered, and the translation into cocotb."""
