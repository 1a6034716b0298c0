module fifo (
    input  logic       clk, rst, push, pop,
    input  logic [7:0] din,
    output logic [7:0] dout,
    output logic       full, empty
);
  logic [7:0] mem[0:3];
  logic [1:0] wr, rd;
  logic [2:0] count;

  wire put  = push && !full;
  wire take = pop && !empty;

  assign full  = count == 3'd4;
  assign empty = count == 3'd0;
  assign dout  = empty ? 8'd0 : mem[rd];

  always_ff @(posedge clk) begin
    if (rst) begin
      wr    <= 2'd0;
      rd    <= 2'd0;
      count <= 3'd0;
    end else begin
      if (put) begin
        mem[wr] <= din;
        wr <= wr == 2'd3 ? 2'd0 : wr + 2'd1;
      end
      if (take) rd <= rd == 2'd3 ? 2'd0 : rd + 2'd1;
      count <= count + put - take;
    end
  end
endmodule
