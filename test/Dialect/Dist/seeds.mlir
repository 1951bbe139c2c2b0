// RUN: kerf-opt %s --split-input-file --verify-diagnostics --kerf-upgrade | kerf-opt --split-input-file | FileCheck %s

// The phrases of version 1 become data.
// CHECK:      #dist.seed<layout_map "it's .*">
// CHECK-SAME: #dist.seed<tp_solver with_fsdp>
// CHECK-SAME: #dist.seed<axis "dp">
// CHECK-SAME: #dist.seed<data_parallelism>
// CHECK-SAME: #dist.seed<backend>
// CHECK-SAME: #dist.seed<earlier_compile>
// CHECK-SAME: #dist.seed<other "my tool" with_fsdp>
!t = tensor<4xf32>
module attributes {kerf.version = 1} {
  func.func @main(%a: !t {dist.seed = "the layout map's 'it's .*'"},
                  %b: !t {dist.seed = "the tp solver with fsdp"},
                  %c: !t {dist.seed = "the dp axis"},
                  %d: !t {dist.seed = "data parallelism"},
                  %e: !t {dist.seed = "the backend"},
                  %f: !t {dist.seed = "an earlier compile"})
      -> (!t {dist.seed = "my tool with fsdp"}) {
    return %a : !t
  }
}

// -----

// Since version 2, nothing reads the words.
// CHECK: dist.seed = "the tp solver"
module attributes {kerf.version = 2} {
  func.func @main(%a: tensor<4xf32> {dist.seed = "the tp solver"}) {
    return
  }
}

// -----

// expected-error @below {{there is no kind of seed 'luck'}}
func.func @main(%a: tensor<4xf32> {dist.seed = #dist.seed<luck>}) {
  return
}
