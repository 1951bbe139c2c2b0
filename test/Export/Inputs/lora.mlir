func.func @main(
    %x: tensor<1x2xf32> {kerf.input = "x"},
    %w: tensor<2x2xf32> {kerf.param = "net.base_model.model.fc.base_layer.weight"},
    %a: tensor<1x2xf32> {kerf.param = "net.base_model.model.fc.lora_A.mine.weight"},
    %b: tensor<2x1xf32> {kerf.param = "net.base_model.model.fc.lora_B.mine.weight"},
    %head: tensor<2x2xf32> {kerf.param = "net.base_model.model.head.modules_to_save.mine.weight"}) -> tensor<1x2xf32> {
  %h = kerf.einsum "bd,fd->bf" %x, %w : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  %low = kerf.einsum "bd,rd->br" %h, %a : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x1xf32>
  %up = kerf.einsum "br,fr->bf" %low, %b : (tensor<1x1xf32>, tensor<2x1xf32>) -> tensor<1x2xf32>
  %y = kerf.einsum "bf,cf->bc" %up, %head : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}
