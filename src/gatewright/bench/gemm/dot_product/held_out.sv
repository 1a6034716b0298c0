// The held-out tests: other values, and many more.
`define SEED 7919
`define TRIALS 2048
`define EXHAUSTIVE 1
`include "tests.svh"
