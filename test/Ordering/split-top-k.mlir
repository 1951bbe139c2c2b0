// A top-k over a split dimension sends only candidates.
// RUN: echo '{"special": [null, "a"], "index": ["a", null]}' > %t.json
// RUN: kerf-opt %s --kerf-parallelize="mesh=a=4 layout-map=%t.json" | FileCheck %s --implicit-check-not=all_gather

// It never chooses padding, even where the pieces of nested axes each have some. Here every key is
// less than the zeros that padding is masked with, and many tie.
// RUN: echo '{"special": [null, ["a", "b"]], "index": [["b", "a"], null]}' > %t.json
// RUN: %python %S/../Upstream/Inputs/agree.py %s --seeds 1 --layouts %t.json

// CHECK: %[[OWN:.*]] = kerf.candidates descending {{.*}} padding 3 {{.*}} : (tensor<2x25xf32>, tensor<25xi32>, tensor<i64>) -> tensor<2x4x3xi32>
// CHECK: dist.all_reduce
// CHECK: kerf.argsort descending {{.*}} : (tensor<2x12xf32>) -> tensor<2x12xi64>
!x = tensor<2x97xf32>
!n = tensor<67x2xi64>
!best = tensor<2x3xi64>
func.func @main(%x: !x {kerf.input = "special"}, %n: !n {kerf.input = "index"})
    -> (!best {kerf.output = "best"}, !best {kerf.output = "least"}, tensor<2x2xi64> {kerf.output = "ties"}) {
  %best = kerf.argsort descending %x dim 1 : (!x) -> !best
  %size = kerf.elementwise abs %x : !x
  %least = kerf.argsort total_order %size dim 1 : (!x) -> !best
  %below = kerf.elementwise not %n : !n
  %ties = kerf.argsort descending %below dim 0 : (!n) -> tensor<2x2xi64>
  return %best, %least, %ties : !best, !best, tensor<2x2xi64>
}
