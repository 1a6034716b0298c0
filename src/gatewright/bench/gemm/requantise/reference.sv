// Scales an int32 to an int8: multiply, shift with ties away from zero, add the zero point, and saturate.
module requantise (
    input  logic signed [31:0] acc,
    input  logic        [7:0]  scale,
    input  logic        [4:0]  shift,
    input  logic signed [7:0]  zero_point,
    output logic signed [7:0]  q
);
  logic signed [40:0] product, nudge, rounded, offset;

  assign product = acc * $signed({1'b0, scale});
  // Half of the last place, less one for a negative value, since the shift rounds down.
  assign nudge   = shift == 0 ? 41'sd0 : (41'sd1 <<< (shift - 5'd1)) - $signed({1'b0, product[40]});
  assign rounded = (product + nudge) >>> shift;
  assign offset  = rounded + zero_point;
  assign q       = offset > 127 ? 8'sd127 : offset < -128 ? -8'sd128 : offset[7:0];
endmodule
