// Random inputs would nearly all saturate, so each trial works back from its result. The trials take turns over both
// signs; a fraction of zero, just under a half, a half and just over; and a result that is inside the range (half of
// them), on a limit, or past one. The run fails unless each of these kinds was really met about as often as planned.
module requantise_tb;
  logic signed [31:0] acc;
  logic [7:0] scale;
  logic [4:0] shift;
  logic signed [7:0] zero_point, q;
  integer seed = `SEED, errors = 0, trial, ties = 0, saturated = 0, negative = 0;
  longint whole, unit, size, expected, limit;

  requantise dut (.*);

  function automatic longint below(input longint most);
    below = {$random(seed)} % most;
  endfunction

  task automatic check;
    unit = 64'sd1 << shift;
    size = (acc < 0 ? -longint'(acc) : longint'(acc)) * longint'({1'b0, scale});
    whole = size / unit + (2 * (size % unit) >= unit ? 1 : 0);
    expected = (acc < 0 ? -whole : whole) + zero_point;
    ties += 2 * (size % unit) == unit;
    saturated += expected > 127 || expected < -128;
    negative += acc < 0;
    expected = expected > 127 ? 127 : expected < -128 ? -128 : expected;
    #1 if (q !== 8'(expected)) begin
      if (errors < 5) $display("MISMATCH: acc %0d, scale %0d, shift %0d, zero_point %0d: q is %0d, not %0d", acc, scale, shift, zero_point, q, expected);
      errors++;
    end
  endtask

  initial begin
    for (trial = 0; trial < `TRIALS; trial++) begin
      zero_point = below(256);
      limit = trial[0] ? 128 + zero_point : 127 - zero_point;
      whole = !trial[4] ? below(limit + 1) : trial[3] ? limit + 1 + below(64'sd1 << below(12)) : limit;
      if (trial[2:1] >= 2 && whole > 0) whole--;
      shift = 2 + below(18);
      unit = 64'sd1 << shift;
      scale = 1 + 2 * below(128);
      size = whole * unit + (trial[2:1] == 0 ? 0 : unit / 2 + longint'(trial[2:1]) - 2);
      if (size % longint'({1'b0, scale}) != 0) begin  // a factor of the product is the only scale that is exact
        while (size % longint'({1'b0, scale}) != 0) scale--;
      end
      acc = size / longint'({1'b0, scale}) * (trial[0] ? -1 : 1);
      check();
    end
    if (ties * 5 < `TRIALS || saturated * 5 < `TRIALS || saturated * 3 > `TRIALS || negative * 5 < 2 * `TRIALS) begin
      $display("FAIL: the trials are uneven: %0d ties, %0d saturated, %0d negative", ties, saturated, negative);
      errors++;
    end
    // Every shift, with any scale, on results near the range and on the extremes of the accumulator.
    for (trial = 0; trial < `TRIALS; trial++) begin
      {shift, scale, zero_point} = {trial[4:0], 16'($random(seed))};
      acc = $random(seed) >>> (shift > 28 ? 0 : 29 - shift + below(3));
      if (`EXHAUSTIVE && trial[7:5] == 0) acc = {trial[8], {31{!trial[8]}}};
      if (`EXHAUSTIVE && trial[8:5] == 1) scale = {8{trial[9]}};
      check();
    end
    if (errors == 0) $display("PASS");
    else $display("FAIL: %0d mismatches", errors);
    $finish;
  end
endmodule
