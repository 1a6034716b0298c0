// The CRC is the variant that the Kermit protocol uses. Several others are also called CCITT.
`timescale 1ns/1ps
module tb;
  logic clk = 0, rst = 1, valid = 0, first = 0;
  logic [7:0] data = 0;
  wire [15:0] crc;
  logic [15:0] expected = 0;
  logic [71:0] digits = "123456789";
  integer errors = 0, seed = 1;

  crc16 dut (.clk, .rst, .valid, .first, .data, .crc);

  function automatic [15:0] with_byte(input [15:0] state, input [7:0] value);
    state ^= value;
    repeat (8) state = (state >> 1) ^ (state[0] ? 16'h8408 : 16'h0000);
    return state;
  endfunction

  task tick;
    #5 clk = 1;
    if (rst) expected = 0;
    else if (valid) expected = with_byte(first ? 16'h0000 : expected, data);
    #5 clk = 0;
  endtask

  initial begin
    tick;
    {rst, valid} = 2'b01;
    for (int i = 8; i >= 0; i--) begin
      {first, data} = {i == 8, digits[8*i +: 8]};
      tick;
    end
    if (crc !== 16'h2189) $fatal(1, "the CRC of \"123456789\" is %h, expected 2189", crc);

    repeat (2000) begin
      {valid, data} = $random(seed);
      first = $random(seed) % 8 == 0;
      rst = $random(seed) % 50 == 0;
      tick;
      if (crc !== expected) begin
        errors++;
        if (errors <= 5) $display("rst=%b valid=%b first=%b data=%h: crc is %h, expected %h", rst, valid, first, data, crc, expected);
      end
    end
    $display("%0d errors", errors);
    $finish;
  end
endmodule
