// A few long rows are reduced in pieces. On eight ranks each has too little to split, so `check`
// compares the two forms.

// RUN: kerf-opt %s --kerf-parallelize --kerf-lower | FileCheck %s
// RUN: kerf check %s --mesh dp=8
// RUN: %if cuda %{ kerf check %s --target cuda --emulate %}

!x = tensor<8x1000x144xf32>
func.func @main(%x: !x {kerf.input = "x"}, %y: tensor<8x1031x130xf32> {kerf.input = "y"},
                %z: tensor<8x131072xf32> {kerf.input = "z"})
    -> (!x, tensor<144xf32>, tensor<130xf32>, tensor<f32>) {
  // The pieces do the work of each point, and know its index. The totals finish each row.
  // CHECK-DAG: space [8, 2, 144, 500] row 1
  // CHECK-DAG: space [144, 16] row 1
  %position = kerf.iota dim 1 : tensor<8x1000x144xi64>
  %weight = kerf.elementwise cast %position : (tensor<8x1000x144xi64>) -> !x
  %weighted = kerf.elementwise mul %x, %weight : !x
  %sum = kerf.reduce sum %weighted dims [0, 1] : (!x) -> tensor<144xf32>
  %size = kerf.elementwise abs %sum : tensor<144xf32>

  // A prime length stays whole.
  // CHECK-DAG: space [8, 130, 1031] row 1
  %most = kerf.reduce max %y dims [0, 1] : (tensor<8x1031x130xf32>) -> tensor<130xf32>

  // CHECK-DAG: space [128, 8192] row 1
  %squares = kerf.elementwise mul %z, %z : tensor<8x131072xf32>
  %total = kerf.reduce sum %squares dims [0, 1] : (tensor<8x131072xf32>) -> tensor<f32>
  return %weighted, %size, %most, %total : !x, tensor<144xf32>, tensor<130xf32>, tensor<f32>
}
