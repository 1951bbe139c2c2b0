// A whole sum that is only sliced is scattered, also where the ranks do not divide it.
// RUN: kerf plan %s --json | %expect "[c['kind'] for c in collectives] == ['reduce_scatter']"
// RUN: kerf check %s

module attributes {dist.mesh = #dist.mesh<a = 3>} {
  func.func @main(%x: tensor<7x6xf32> {kerf.input = "x", dist.layout = #dist.layout<[_, a]>},
                  %w: tensor<4x6xf32> {kerf.param = "w", dist.layout = #dist.layout<[_, a]>})
      -> tensor<7x4xf32> {
    %sum = kerf.einsum "bd,fd->bf" %x, %w : (tensor<7x6xf32>, tensor<4x6xf32>) -> tensor<7x4xf32>
    %whole = dist.constraint %sum to #dist.layout<[_, _]> : tensor<7x4xf32>
    %rows = dist.constraint %whole to #dist.layout<[a, _]> : tensor<7x4xf32>
    return %rows : tensor<7x4xf32>
  }
}
