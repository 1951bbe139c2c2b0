// RUN: rm -rf %t && mkdir %t && %tensors write %t/weights "scale=[1.0, 1.0]"
// DEFINE: %{run} = kerf run %s --weights %t/weights --inputs %t/in --outputs %t/out --stop-on-nan
// RUN: %tensors write %t/in "x=[[1.0, 4.0], [9.0, 1.0], [4.0, 4.0]]" && %{run} --mesh dp=2

// The root passes on what the logarithm made, on the last rank alone. The statistics are still written.
// RUN: %tensors write %t/in "x=[[1.0, 4.0], [1e999, 1.0], [4.0, -4.0]]" && rm %t/out
// RUN: %exits 1 %{run} --mesh dp=2 --stats %t/stats --stats-every 5 > %t/said && test ! -e %t/out
// CHECK: error: the first NaN of step 1 is from the log in 'second', in 1 element
// RUN: FileCheck %s --check-prefix=COUNTS < %t/stats
// COUNTS: "module":"second","role":"input",{{.*}}"nans":0,"infs":1,"mean":1.2,{{.*}}"min":-4.0,"max":4.0}
// COUNTS: "module":"second","role":"output",{{.*}}"nans":1,"infs":1,{{.*}}"min":0.0,

// RUN: %tensors write %t/in "x=[[1.0, 4.0], [float('nan'), 1.0], [4.0, -4.0]]"
// RUN: %exits 1 %{run} >> %t/said
// CHECK: error: the first NaN of step 1 is from the input 'x', in 1 element

// RUN: FileCheck %s < %t/said

func.func @main(%x: tensor<3x2xf32> {kerf.input = "x"}, %scale: tensor<2xf32> {kerf.param = "scale"})
    -> tensor<3x2xf32> {
  %wide = kerf.broadcast %scale dims [1] : (tensor<2xf32>) -> tensor<3x2xf32> loc("first")
  %scaled = kerf.elementwise mul %x, %wide : tensor<3x2xf32> loc("first")
  %log = kerf.elementwise log %scaled : tensor<3x2xf32> loc("second")
  %root = kerf.elementwise sqrt %log : tensor<3x2xf32> loc("third")
  return %root : tensor<3x2xf32>
}
