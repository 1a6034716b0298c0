// The dot product of four int4 weights and four int8 or uint8 activations.
module dot_product (
    input  logic        [15:0] weights,
    input  logic        [31:0] activations,
    input  logic               is_unsigned,
    output logic signed [13:0] sum
);
  logic signed [12:0] product[4];

  for (genvar i = 0; i < 4; i++) begin : g_term
    wire signed [3:0] weight = weights[4*i+:4];
    wire signed [8:0] activation = {!is_unsigned && activations[8*i+7], activations[8*i+:8]};
    assign product[i] = weight * activation;
  end

  assign sum = product[0] + product[1] + product[2] + product[3];
endmodule
