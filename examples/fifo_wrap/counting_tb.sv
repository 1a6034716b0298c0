// Counts transfers: as many bytes must come out as went in.
module tb;
  logic clk = 0, rst = 1, push = 0, pop = 0;
  logic [7:0] din = 0;
  wire  [7:0] dout;
  wire full, empty;

  fifo dut (.*);

  int seed = 1, sent = 0, received = 0;

  task cycle(input logic pushing, popping);
    {push, pop, din} = {pushing, popping, 8'($random(seed))};
    #4;
    if (push && !full) sent++;
    if (pop && !empty) received++;
    #1 clk = 1;
    #5 clk = 0;
  endtask

  initial begin
    cycle(0, 0);
    rst = 0;
    repeat (200) cycle($random(seed), $random(seed));
    repeat (5) cycle(0, 1);
    if (sent < 50 || received !== sent) $fatal(1, "sent %0d, received %0d", sent, received);
    $display("All tests passed");
    $finish;
  end
endmodule
