!rows = tensor<16x8192x1024xf32>
!wide = tensor<16x8192x1024x64xf32>
!index = tensor<16x8192x1024x64xi64>
!weight = tensor<1024x1024xf32>

func.func @main(%x0: !rows {kerf.input = "x"},
                %w0: !weight {kerf.param = "layers.0.w"},
                %w1: !weight {kerf.param = "layers.1.w"},
                %w2: !weight {kerf.param = "layers.2.w"},
                %w3: !weight {kerf.param = "layers.3.w"}) -> !rows {
  %i = kerf.iota dim 3 : !index loc("layers.0")
  %f = kerf.elementwise cast %i : (!index) -> !wide loc("layers.0")
  %h0 = kerf.einsum "bsd,fd->bsf" %x0, %w0 : (!rows, !weight) -> !rows loc("layers.0")
  %b0 = kerf.broadcast %h0 dims [0, 1, 2] : (!rows) -> !wide loc("layers.0")
  %m0 = kerf.elementwise mul %b0, %f : !wide loc("layers.0")
  %t0 = kerf.elementwise tanh %m0 : !wide loc("layers.0")
  %x1 = kerf.reduce sum %t0 dims [3] : (!wide) -> !rows loc("layers.0")
  %h1 = kerf.einsum "bsd,fd->bsf" %x1, %w1 : (!rows, !weight) -> !rows loc("layers.1")
  %b1 = kerf.broadcast %h1 dims [0, 1, 2] : (!rows) -> !wide loc("layers.1")
  %m1 = kerf.elementwise mul %b1, %f : !wide loc("layers.1")
  %t1 = kerf.elementwise tanh %m1 : !wide loc("layers.1")
  %x2 = kerf.reduce sum %t1 dims [3] : (!wide) -> !rows loc("layers.1")
  %h2 = kerf.einsum "bsd,fd->bsf" %x2, %w2 : (!rows, !weight) -> !rows loc("layers.2")
  %b2 = kerf.broadcast %h2 dims [0, 1, 2] : (!rows) -> !wide loc("layers.2")
  %m2 = kerf.elementwise mul %b2, %f : !wide loc("layers.2")
  %t2 = kerf.elementwise tanh %m2 : !wide loc("layers.2")
  %x3 = kerf.reduce sum %t2 dims [3] : (!wide) -> !rows loc("layers.2")
  %h3 = kerf.einsum "bsd,fd->bsf" %x3, %w3 : (!rows, !weight) -> !rows loc("layers.3")
  %b3 = kerf.broadcast %h3 dims [0, 1, 2] : (!rows) -> !wide loc("layers.3")
  %m3 = kerf.elementwise mul %b3, %f : !wide loc("layers.3")
  %t3 = kerf.elementwise tanh %m3 : !wide loc("layers.3")
  %x4 = kerf.reduce sum %t3 dims [3] : (!wide) -> !rows loc("layers.3")
  return %x4 : !rows
}
