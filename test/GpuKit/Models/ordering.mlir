// Each path of the sort and scatter kernels, and their gradients: a top-k of many short rows and of a
// few long ones, a whole sort of several tiles, and scatters of few and of many updates. Only weights
// are sorted, since a computed key that rounds otherwise on a GPU could change the order.
!router = tensor<300x60xf32>
!logits = tensor<4x5001xf32>
!table = tensor<4x60xf32>
func.func @main(%router: tensor<300x60xf32> {kerf.param = "router"}, %logits: tensor<4x5001xf32> {kerf.param = "logits"},
                %table: tensor<4x60xf32> {kerf.param = "table"})
    -> tensor<4x60xf32> {
  %experts = kerf.argsort descending %router dim 1 : (!router) -> tensor<300x4xi64>
  %gates = kerf.gather "tv,tk->tk" %router[%experts] : (!router, tensor<300x4xi64>) -> tensor<300x4xf32>
  %peaks = kerf.scatter max "tk,tk->kv" %gates[%experts] into %table
      : (tensor<300x4xf32>, tensor<300x4xi64>, !table) -> !table

  %best = kerf.argsort descending total_order %logits dim 1 : (!logits) -> tensor<4x40xi64>
  %scores = kerf.gather "bv,bk->bk" %logits[%best] : (!logits, tensor<4x40xi64>) -> tensor<4x40xf32>
  %sixty = kerf.splat 60 : tensor<4x40xi64>
  %slots = kerf.elementwise rem %best, %sixty : tensor<4x40xi64>
  %written = kerf.scatter replace "bk,bk->bv" %scores[%slots] into %peaks
      : (tensor<4x40xf32>, tensor<4x40xi64>, !table) -> !table

  %order = kerf.argsort %logits dim 1 : (!logits) -> tensor<4x5001xi64>
  %width = kerf.splat 84 : tensor<4x5001xi64>
  %bins = kerf.elementwise div %order, %width : tensor<4x5001xi64>
  %sums = kerf.scatter_add "bs,bs->bv" %logits[%bins] : (!logits, tensor<4x5001xi64>) -> !table
  %scale = kerf.splat 0.1 : !table
  %small = kerf.elementwise mul %sums, %scale : !table
  %y = kerf.elementwise add %written, %small : !table
  return %y : !table
}
