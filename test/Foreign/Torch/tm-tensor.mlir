// The forms of tm_tensor's ops that the models beside this file do not have.
// RUN: %evaluate %s - {} 'x=[[1.0, 3, 2]]' 'v=[[[2.0], [4], [9]]]' | FileCheck %s
// CHECK: before [1, 3]: 0 1 3;
// CHECK: mean [1, 3, 1]: 3 3 3;
// CHECK: places [1, 2]: 1 2;

func.func @main(%x: tensor<1x3xf32> {kerf.input = "x"}, %v: tensor<1x3x1xf32> {kerf.input = "v"})
    -> (tensor<1x3xf32> {kerf.output = "before"}, tensor<1x3x1xf32> {kerf.output = "mean"},
        tensor<1x2xi32> {kerf.output = "places"}) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %before:2 = "tm_tensor.scan"(%x, %x, %zero) <{dimension = 1, inclusive = false}> ({
  ^bb0(%a: f32, %b: f32):
    %larger = arith.maximumf %a, %b : f32
    "tm_tensor.yield"(%larger) : (f32) -> ()
  }) : (tensor<1x3xf32>, tensor<1x3xf32>, tensor<1xf32>) -> (tensor<1x3xf32>, tensor<1xf32>)

  %q = arith.constant dense<0.0> : tensor<1x3x1xf32>
  %mask = arith.constant dense<[[[true, true, false], [true, true, false], [true, true, false]]]> : tensor<1x3x3xi1>
  %mean = tm_tensor.attention ins(%q, %v, %v, %mask : tensor<1x3x1xf32>, tensor<1x3x1xf32>, tensor<1x3x1xf32>, tensor<1x3x3xi1>)
      outs(%q : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>

  %low = arith.constant dense<0xFF800000> : tensor<1x2xf32>
  %none = arith.constant dense<0> : tensor<1x2xi32>
  %top:2 = tm_tensor.topk dimension(1) ins(%x : tensor<1x3xf32>) outs(%low, %none : tensor<1x2xf32>, tensor<1x2xi32>) {
  ^bb0(%a: f32, %b: f32):
    %first = arith.cmpf ogt, %a, %b : f32
    tm_tensor.yield %first : i1
  } -> tensor<1x2xf32>, tensor<1x2xi32>
  return %before#0, %mean, %top#1 : tensor<1x3xf32>, tensor<1x3x1xf32>, tensor<1x2xi32>
}
