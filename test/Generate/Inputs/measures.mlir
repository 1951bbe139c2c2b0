!ids = tensor<?x?xi32>
!logits = tensor<?x?x1xf32>
func.func @main(%ids: !ids) -> !logits {
  %rows = stablehlo.get_dimension_size %ids, dim = 0 : (!ids) -> tensor<i32>
  %length = stablehlo.get_dimension_size %ids, dim = 1 : (!ids) -> tensor<i32>
  %a = stablehlo.reshape %rows : (tensor<i32>) -> tensor<1xi32>
  %b = stablehlo.reshape %length : (tensor<i32>) -> tensor<1xi32>
  %c = stablehlo.constant dense<1> : tensor<1xi32>
  %shape = stablehlo.concatenate %a, %b, %c, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xi32>
  %each = stablehlo.dynamic_broadcast_in_dim %length, %shape, dims = [] : (tensor<i32>, tensor<3xi32>) -> tensor<?x?x1xi32>
  %own = stablehlo.dynamic_broadcast_in_dim %ids, %shape, dims = [0, 1] : (!ids, tensor<3xi32>) -> tensor<?x?x1xi32>
  %left = stablehlo.subtract %each, %own : tensor<?x?x1xi32>
  %logits = stablehlo.convert %left : (tensor<?x?x1xi32>) -> !logits
  return %logits : !logits
}
