// In 16 bits, the mesh is judged against f32, by how far one rank is from that.
// RUN: kerf check %models/opt/model.pt2 --mesh tp=2 --train --precision bf16 --seed 1 | FileCheck %s --check-prefix=SOUND
// SOUND:      At worst, the {{.*}} on 2 CPU ranks is {{.*}} of its norm from one CPU rank's in f32.
// SOUND-NEXT: The loss and every gradient match, as closely as one rank's rounding allows

// With this seed, a router's near tie falls the other way on the mesh.
// RUN: kerf check %models/hf/mixtral --batch-size 4 --seq-len 16 --precision bf16 --mesh tp=2 --seed 4 | grep 'The outputs match'

// Here each rank rounds its part of a sum, and the parts cancel. One rank rounds only the total.
// RUN: %tensors write %t "x=[256.0, 1.0, -256.0, 0.5]"
// RUN: %exits 1 kerf check %s --mesh dp=2 --inputs %t | FileCheck %s
// CHECK: error: 'y' on 2 CPU ranks is {{.*}} of its norm from one CPU rank's in f32, past the limit of 1.6e-02
func.func @main(%x: tensor<4xbf16> {kerf.input = "x"}) -> (tensor<bf16> {kerf.output = "y"}) {
  %y = kerf.reduce sum %x dims [0] : (tensor<4xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}
