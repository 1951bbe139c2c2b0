// A region's gradient sends each value back the way it came, and a broadcast gives the first
// member's value to all.

// RUN: kerf check %s --train --parameters input_1
// RUN: kerf plan %s --train --parameters input_1 --json | %expect "calls('permute') == 2"
// RUN: kerf check %s --train --parameters input_1 --mesh i=3,dp=2

sdy.mesh @mesh = <["i"=3]>
func.func @main(%x: tensor<9x4xf32>, %w: tensor<4x5xf32>) -> tensor<9x5xf32> {
  %0 = sdy.manual_computation(%x, %w) in_shardings=[<@mesh, [{"i"}, {}]>, <@mesh, [{}, {}]>]
      out_shardings=[<@mesh, [{"i"}, {}]>] manual_axes={"i"} (%rows: tensor<3x4xf32>, %all: tensor<4x5xf32>) {
    %h = stablehlo.dot_general %rows, %all, contracting_dims = [1] x [0] : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
    %next = "stablehlo.collective_permute"(%h) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        source_target_pairs = dense<[[0, 1], [1, 2], [2, 0]]> : tensor<3x2xi64>}> : (tensor<3x5xf32>) -> tensor<3x5xf32>
    %last = "stablehlo.collective_broadcast"(%h) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
        replica_groups = dense<[[2, 0, 1]]> : tensor<1x3xi64>}> : (tensor<3x5xf32>) -> tensor<3x5xf32>
    %product = stablehlo.multiply %next, %last : tensor<3x5xf32>
    %y = stablehlo.multiply %product, %h : tensor<3x5xf32>
    sdy.return %y : tensor<3x5xf32>
  } : (tensor<9x4xf32>, tensor<4x5xf32>) -> tensor<9x5xf32>
  return %0 : tensor<9x5xf32>
}
