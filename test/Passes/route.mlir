// A route gives the same whether a rank holds one part, several, or all.
// RUN: %python %source/test/Inputs/evaluate.py %s - {} 'x=[[[0, 1], [2, 3], [4, 5], [6, 7]]] * 2' | FileCheck %s
// RUN: %python %source/test/Inputs/evaluate.py %s a=2 '{"x": [null, "a", null]}' \
// RUN:   'x=[[[0, 1], [2, 3], [4, 5], [6, 7]]] * 2' | FileCheck %s
// RUN: %python %source/test/Inputs/evaluate.py %s a=2,b=2,c=2,d=3 '{"x": ["d", ["b", "a"], "c"]}' \
// RUN:   'x=[[[0, 1], [2, 3], [4, 5], [6, 7]]] * 2' | FileCheck %s
// CHECK: [2, 4, 2]: 3 0 7 1 2 6 5 4 3 0 7 1 2 6 5 4

func.func @main(%x: tensor<2x4x2xi64> {kerf.input = "x"}) -> tensor<2x4x2xi64> {
  %y = dist.route %x dims [1, 2] sources [3, 0, 7, 1, 2, 6, 5, 4] : tensor<2x4x2xi64>
  return %y : tensor<2x4x2xi64>
}
