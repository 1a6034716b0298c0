// A saturating int4 x int8 multiply-accumulate element.
module mac_element (
    input  logic               clk,
    input  logic               rst,
    input  logic               valid,
    input  logic               first,
    input  logic signed [3:0]  weight,
    input  logic signed [7:0]  activation,
    input  logic signed [19:0] bias,
    output logic signed [19:0] acc
);
  logic signed [19:0] base;
  logic signed [20:0] sum;

  assign base = first ? bias : acc;
  assign sum  = base + weight * activation;

  always_ff @(posedge clk) begin
    if (rst) acc <= '0;
    else if (valid) acc <= sum[20] == sum[19] ? sum[19:0] : {sum[20], {19{~sum[20]}}};
  end
endmodule
