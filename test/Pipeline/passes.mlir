// RUN: kerf-opt %s --kerf-seed-layouts=mesh=pp=2 --kerf-choose-schedule --kerf-split-stages \
// RUN:   | FileCheck %s --check-prefix=SPLIT
// RUN: kerf-opt %s --kerf-parallelize=mesh=pp=2 | kerf-opt --kerf-legalize --kerf-cut-stages \
// RUN:   | kerf-opt | FileCheck %s --check-prefix=CUT
// RUN: kerf-opt %s --kerf-parallelize="mesh=pp=2 train" | kerf-opt --kerf-lower \
// RUN:   | kerf-opt --kerf-verify-schedule | FileCheck %s --check-prefix=EXEC

func.func @main(%x: tensor<4x8xf32> {kerf.input = "x"}, %w: tensor<8x8xf32> {kerf.param = "w"})
    -> (tensor<4x8xf32> {kerf.output = "y"}) {
  %h = kerf.einsum "bi,oi->bo" %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32> loc("a")
  %y = kerf.einsum "bo,oi->bi" %h, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32> loc("b")
  return %y : tensor<4x8xf32>
}

// SPLIT:      dist.schedule = ["0F0 0F1", "1F0 1F1"], dist.split_points = ["b"]
// SPLIT-NEXT: {dist.stage = 0 : i64, kerf.param = "w"}, %[[COPY:.*]]: tensor<8x8xf32> {dist.copy, dist.stage = 1 : i64, kerf.param = "w"}
// SPLIT-NEXT: %[[H:.*]] = kerf.einsum
// SPLIT-NEXT: %[[SENT:.*]] = dist.transfer %[[H]] from 0 to 1
// SPLIT-NEXT: kerf.einsum "bo,oi->bi" %[[SENT]], %[[COPY]]

// CUT:      func.func @rank0
// CUT:      dist.section "0F"
// CUT-NEXT: dist.slice %{{.*}} over [microbatch] dim 0
// CUT:      dist.send %{{.*}} to 1 tag 0 {{.*}} : tensor<2x8xf32>
// CUT:      func.func @rank1
// CUT:      dist.section "1F"
// CUT-NEXT: dist.receive from 0 tag 0 {kerf.scope = "a"} : tensor<2x8xf32>

// A stage is compiled once. A send and the receive that crosses it are one exchange.
// EXEC:      exec.program rank 0
// EXEC:      %[[F:.*]] = exec.task "0F"
// EXEC:      %[[B:.*]] = exec.task "0B"
// EXEC-NOT:  exec.task
// EXEC:      exec.run %[[F]] microbatch 0
// EXEC-NEXT: exec.exchange send(%{{.*}}) receive() peers [1] tags [0] microbatches [0]
// EXEC-NEXT: exec.run %[[F]] microbatch 1
// EXEC-NEXT: exec.exchange send(%{{.*}}) receive(%{{.*}}) peers [1, 1] tags [0, 1] microbatches [1, 0]
// EXEC:      exec.run %[[B]] microbatch 0
// EXEC:      exec.run %[[B]] microbatch 1
// EXEC:      exec.program rank 1
