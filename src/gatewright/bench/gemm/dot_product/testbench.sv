// The tests that a search may see the results of.
`define SEED 1
`define TRIALS 128
`define EXHAUSTIVE 0
`include "tests.svh"
