// The trials take turns over both kinds of activation, the four pairs of top bits in one term, and operands that are
// random or the extremes of their range. The other terms have the same signs in half of the trials.
module dot_product_tb;
  logic [15:0] weights;
  logic [31:0] activations;
  logic is_unsigned;
  logic signed [13:0] sum;
  integer seed = `SEED, errors = 0, expected, trial, term, w, a;

  dot_product dut (.*);

  task automatic check;
    integer i, weight, activation;
    expected = 0;
    for (i = 0; i < 4; i++) begin
      weight = weights[4*i+:4];
      activation = activations[8*i+:8];
      expected += (weight > 7 ? weight - 16 : weight) * (activation > 127 && !is_unsigned ? activation - 256 : activation);
    end
    #1 if (sum !== 14'(expected)) begin
      if (errors < 5) $display("MISMATCH: weights %h, activations %h, is_unsigned %b: sum is %0d, not %0d", weights, activations, is_unsigned, sum, expected);
      errors++;
    end
  endtask

  initial begin
    for (trial = 0; trial < `TRIALS; trial++) begin
      {is_unsigned, weights, activations} = {trial[0], 16'($random(seed)), 32'($random(seed))};
      for (term = 0; term < 4; term++)
        if (trial[4] || term == trial[6:5]) begin
          {weights[4*term+3], activations[8*term+7]} = trial[2:1];
          if (trial[3]) {weights[4*term+:3], activations[8*term+:7]} = {{3{!trial[2]}}, {7{!trial[1] || trial[0]}}};
        end
      check();
    end
    if (`EXHAUSTIVE)
      for (w = 0; w < 32; w++)
        for (a = 0; a < 256; a++) begin
          {is_unsigned, weights, activations} = {w[4], 4'(w), 4'(w + 5), 4'(w + 10), 4'(~w), 8'(a), 8'(a * 3), 8'(a * 5), 8'(~a)};
          check();
        end
    if (errors == 0) $display("PASS");
    else $display("FAIL: %0d mismatches", errors);
    $finish;
  end
endmodule
