// Keeps a queue beside the design, and compares every output in every cycle.
module tb;
  logic clk = 0, rst = 1, push = 0, pop = 0;
  logic [7:0] din = 0;
  wire  [7:0] dout;
  wire full, empty;

  fifo dut (.*);

  int seed = 1, held;
  logic [7:0] queue[$], oldest;

  task check;
    held = queue.size();
    oldest = 0;
    if (held > 0) oldest = queue[0];
    if (full !== (held == 4) || empty !== (held == 0))
      $fatal(1, "R1: full=%b empty=%b with %0d held", full, empty, held);
    if (dout !== oldest) $fatal(1, "R2: dout is %h, expected %h", dout, oldest);
  endtask

  task cycle(input logic resetting, pushing, popping);
    {rst, push, pop, din} = {resetting, pushing, popping, 8'($random(seed))};
    #4 check;
    if (rst) queue.delete();
    if (!rst && pop && held > 0) oldest = queue.pop_front();
    if (!rst && push && held < 4) queue.push_back(din);
    #1 clk = 1;
    #1 check;
    #4 clk = 0;
  endtask

  initial begin
    #5 clk = 1;
    #5 clk = 0;
    repeat (400) cycle($random(seed) % 50 == 0, $random(seed), $random(seed));
    $display("All tests passed");
    $finish;
  end
endmodule
