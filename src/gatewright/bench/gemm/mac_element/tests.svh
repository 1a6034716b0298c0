// Each trial loads a bias and then accumulates. The trials take turns over the four pairs of signs, and over a last sum
// that lands well inside the range, exactly on a limit, one past it, or far past it.
module mac_element_tb;
  localparam integer MOST = 524287, LEAST = -524288;
  logic clk = 0, rst = 1, valid = 0, first = 0;
  logic signed [3:0] weight = 0;
  logic signed [7:0] activation = 0;
  logic signed [19:0] bias = 0, acc;
  integer seed = `SEED, errors = 0, expected = 0, trial, w, a, past;

  mac_element dut (.*);

  function automatic integer upto(input integer most);
    upto = 1 + {$random(seed)} % most;
  endfunction

  task automatic step(input logic r, v, f, input integer w, a, b);
    {rst, valid, first, weight, activation, bias} = {r, v, f, 4'(w), 8'(a), 20'(b)};
    #4 if (!r && acc !== 20'(expected)) errors++;
    if (r) expected = 0;
    else if (v) expected = (f ? b : expected) + w * a;
    expected = expected > MOST ? MOST : expected < LEAST ? LEAST : expected;
    #1 clk = 1;
    #1 if (acc !== 20'(expected)) begin
      if (errors < 5) $display("MISMATCH: valid %b first %b, %0d * %0d, bias %0d: acc is %0d, not %0d", v, f, w, a, b, acc, expected);
      errors++;
    end
    #4 clk = 0;
  endtask

  initial begin
    step(1, 1, 1, 3, 3, 3);
    for (trial = 0; trial < `TRIALS; trial++) begin
      w = trial[0] ? -upto(8) : upto(7);
      a = trial[1] ? -upto(128) : upto(127);
      past = trial[3:2] == 0 ? -upto(1040000) : trial[3:2] == 1 ? 0 : trial[3:2] == 2 ? 1 : upto(w * a < 0 ? -w * a : w * a);
      past = w * a > 0 ? MOST + past : LEAST - past;
      step(0, 1, 1, 0, a, past - w * a);
      step(0, 0, trial[4], w, a, upto(1000));
      step(0, 1, trial[4], w, a, trial[4] ? past - w * a : upto(1000));
      step(0, 1, 0, upto(16) - 9, upto(256) - 129, upto(1000));
      if (upto(8) == 1) step(1, trial[0], trial[1], w, a, 5);
    end
    if (`EXHAUSTIVE)
      for (w = -8; w < 8; w++) for (a = -128; a < 128; a++) step(0, 1, 0, w, a, 0);
    if (errors == 0) $display("PASS");
    else $display("FAIL: %0d mismatches", errors);
    $finish;
  end
endmodule
