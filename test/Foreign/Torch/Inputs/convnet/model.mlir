#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<4x2x6x6xf32>) -> tensor<4x3xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_3_4_torch.float32> : tensor<3x4xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_torch.float32_6> : tensor<4xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_1_3_3_torch.float32> : tensor<4x1x3x3xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_4_2_2_2_torch.float32> : tensor<4x2x2x2xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_10 = arith.constant 1.000000e-05 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_4_2_3_3_torch.float32> : tensor<4x2x3x3xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_2_1_1_torch.float32> : tensor<2x1x1xf32>
    %cst_16 = arith.constant 4.000000e+00 : f32
    %0 = tensor.empty() : tensor<4x2x6x6xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %cst_15 : tensor<4x2x6x6xf32>, tensor<2x1x1xf32>) outs(%0 : tensor<4x2x6x6xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.subf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x2x6x6xf32>
    %padded = tensor.pad %1 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<4x2x6x6xf32> to tensor<4x2x8x8xf32>
    %2 = tensor.empty() : tensor<4x4x6x6xf32>
    %broadcasted = linalg.broadcast ins(%cst_13 : tensor<4xf32>) outs(%2 : tensor<4x4x6x6xf32>) dimensions = [0, 2, 3] 
    %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_14 : tensor<4x2x8x8xf32>, tensor<4x2x3x3xf32>) outs(%broadcasted : tensor<4x4x6x6xf32>) -> tensor<4x4x6x6xf32>
    %4 = tensor.empty() : tensor<4xf32>
    %5 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%cst_11 : tensor<4xf32>) outs(%4 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.truncf %cst_10 : f64 to f32
      %29 = arith.addf %in, %28 : f32
      linalg.yield %29 : f32
    } -> tensor<4xf32>
    %6 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%5 : tensor<4xf32>) outs(%4 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = math.sqrt %in : f32
      linalg.yield %28 : f32
    } -> tensor<4xf32>
    %7 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%6 : tensor<4xf32>) outs(%4 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.cmpf one, %in, %cst : f32
      cf.assert %28, "unimplemented: tensor with zero element"
      %29 = arith.divf %cst_0, %in : f32
      linalg.yield %29 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %cst_12 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_17 = tensor.expand_shape %7 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3, %expanded : tensor<4x4x6x6xf32>, tensor<4x1x1xf32>) outs(%2 : tensor<4x4x6x6xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.subf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x4x6x6xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_17 : tensor<4x4x6x6xf32>, tensor<4x1x1xf32>) outs(%2 : tensor<4x4x6x6xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.mulf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x4x6x6xf32>
    %expanded_18 = tensor.expand_shape %cst_9 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9, %expanded_18 : tensor<4x4x6x6xf32>, tensor<4x1x1xf32>) outs(%2 : tensor<4x4x6x6xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.mulf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x4x6x6xf32>
    %expanded_19 = tensor.expand_shape %cst_8 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10, %expanded_19 : tensor<4x4x6x6xf32>, tensor<4x1x1xf32>) outs(%2 : tensor<4x4x6x6xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.addf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x4x6x6xf32>
    %padded_20 = tensor.pad %11 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_1 : f32
    } : tensor<4x4x6x6xf32> to tensor<4x4x8x8xf32>
    %12 = tensor.empty() : tensor<4x4x3x3xf32>
    %13 = linalg.fill ins(%cst_1 : f32) outs(%12 : tensor<4x4x3x3xf32>) -> tensor<4x4x3x3xf32>
    %14 = tensor.empty() : tensor<3x3xf32>
    %15 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_20, %14 : tensor<4x4x8x8xf32>, tensor<3x3xf32>) outs(%13 : tensor<4x4x3x3xf32>) -> tensor<4x4x3x3xf32>
    %16 = tensor.empty() : tensor<4x4x2x2xf32>
    %broadcasted_21 = linalg.broadcast ins(%cst_6 : tensor<4xf32>) outs(%16 : tensor<4x4x2x2xf32>) dimensions = [0, 2, 3] 
    %expanded_22 = tensor.expand_shape %15 [[0], [1, 2], [3], [4]] output_shape [4, 2, 2, 3, 3] : tensor<4x4x3x3xf32> into tensor<4x2x2x3x3xf32>
    %expanded_23 = tensor.expand_shape %cst_7 [[0, 1], [2], [3], [4]] output_shape [2, 2, 2, 2, 2] : tensor<4x2x2x2xf32> into tensor<2x2x2x2x2xf32>
    %expanded_24 = tensor.expand_shape %broadcasted_21 [[0], [1, 2], [3], [4]] output_shape [4, 2, 2, 2, 2] : tensor<4x4x2x2xf32> into tensor<4x2x2x2x2xf32>
    %17 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_22, %expanded_23 : tensor<4x2x2x3x3xf32>, tensor<2x2x2x2x2xf32>) outs(%expanded_24 : tensor<4x2x2x2x2xf32>) -> tensor<4x2x2x2x2xf32>
    %collapsed = tensor.collapse_shape %17 [[0], [1, 2], [3], [4]] : tensor<4x2x2x2x2xf32> into tensor<4x4x2x2xf32>
    %padded_25 = tensor.pad %collapsed low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<4x4x2x2xf32> to tensor<4x4x6x6xf32>
    %broadcasted_26 = linalg.broadcast ins(%cst_4 : tensor<4xf32>) outs(%16 : tensor<4x4x2x2xf32>) dimensions = [0, 2, 3] 
    %collapsed_27 = tensor.collapse_shape %cst_5 [[0, 1], [2], [3]] : tensor<4x1x3x3xf32> into tensor<4x3x3xf32>
    %18 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<2> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_25, %collapsed_27 : tensor<4x4x6x6xf32>, tensor<4x3x3xf32>) outs(%broadcasted_26 : tensor<4x4x2x2xf32>) -> tensor<4x4x2x2xf32>
    %19 = tensor.empty() : tensor<4x4x1x1xf32>
    %20 = linalg.fill ins(%cst : f32) outs(%19 : tensor<4x4x1x1xf32>) -> tensor<4x4x1x1xf32>
    %21 = tensor.empty() : tensor<2x2xf32>
    %22 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%18, %21 : tensor<4x4x2x2xf32>, tensor<2x2xf32>) outs(%20 : tensor<4x4x1x1xf32>) -> tensor<4x4x1x1xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22 : tensor<4x4x1x1xf32>) outs(%19 : tensor<4x4x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.divf %in, %cst_16 : f32
      linalg.yield %28 : f32
    } -> tensor<4x4x1x1xf32>
    %collapsed_28 = tensor.collapse_shape %23 [[0], [1, 2, 3]] : tensor<4x4x1x1xf32> into tensor<4x4xf32>
    %24 = tensor.empty() : tensor<4x3xf32>
    %transposed = linalg.transpose ins(%cst_3 : tensor<3x4xf32>) outs(%24 : tensor<4x3xf32>) permutation = [1, 0] 
    %25 = linalg.fill ins(%cst : f32) outs(%24 : tensor<4x3xf32>) -> tensor<4x3xf32>
    %26 = linalg.matmul ins(%collapsed_28, %transposed : tensor<4x4xf32>, tensor<4x3xf32>) outs(%25 : tensor<4x3xf32>) -> tensor<4x3xf32>
    %27 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%26, %cst_2 : tensor<4x3xf32>, tensor<3xf32>) outs(%24 : tensor<4x3xf32>) {
    ^bb0(%in: f32, %in_29: f32, %out: f32):
      %28 = arith.addf %in, %in_29 : f32
      linalg.yield %28 : f32
    } -> tensor<4x3xf32>
    return %27 : tensor<4x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_torch.float32: "0x04000000181B5F3EE8CCDEBE8056033C",
      torch_tensor_3_4_torch.float32: "0x04000000A002E83CB466413E94135F3E5041FBBD40865D3E32E9BC3EC07DBC3CB863C83DA0D4943CFE3EB13EFC2958BEF61488BE",
      torch_tensor_4_torch.float32_6: "0x0400000020D0E6BD2B88B23D16E076BD980D5F3E",
      torch_tensor_4_1_3_3_torch.float32: "0x040000005C0E883EC0816FBEAB5A783A6A6A993E5AB5A93EB6B845BE9634733DE046213DE30820BE9BDBEBBD2BE7B83DF0596DBE2B46613D10B4133E608206BE44C38D3ED6B4B3BC06DE1A3E2603A93E6BABD0BDBB7B393E3B43C3BD367047BD766267BD56B707BBE8F100BE1602A03D00C94D3C235E583EE62C8ABD76EA083D06F2FDBDEAEC8EBE5E200A3E8BB42E3DCEB208BE",
      torch_tensor_4_torch.float32_5: "0x040000009F3969BD7A1080BDB30E213EA8BF1ABE",
      torch_tensor_4_2_2_2_torch.float32: "0x04000000C0F89BBD7A0C9D3E62E28ABE9DA1D3BDAC7BED3D9D969EBE0D78463E58753C3ED389603E14D166BEA24BB43E439A56BE0CB8B43EF7B8ADBE6548A1BEE15C5E3ED459173D0A16A73C617B48BEC8DD17BE0EB6D3BD4A57B0BE7584963C3D0F803DFAEE9CB998D3E93DA8C2AB3E4785C03D498804BEEEFE14BE65A267BED6F87ABE",
      torch_tensor_4_torch.float32_4: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_2: "0x04000000C8F26D3FA34E983F18EC6B3F80BF923F",
      torch_tensor_4_torch.float32_1: "0x040000009176DB3EDCF52D3F11C2C83F3114DCBE",
      torch_tensor_4_torch.float32: "0x040000007A9B59BE492E5A3E14A6AD3D6B1929BE",
      torch_tensor_4_2_3_3_torch.float32: "0x0400000057E8C13DFAE214BE71561B3EC09A643E648BA73CEC7061BE816E293EBEF432BE4AED5D3D8B4B0C3D05EEE1BD9114A83D25E157BE27E35B3D850219BEDACAD0BCB05DF83CE39F4D3E8D50E6BD949F1A3E4349F5BC9D41E5BDE92C52BE91735DBEC1B66B3E88C770BDBEE3403CF1DE823D400F243E67FE4D3E13BF433EA3D132BEDDAD1ABD3FD20EBEA5E609BE2302653D1F8D623E8F5A41BE5512123EF945FABDCC0A3CBD77953F3E625A5ABD2CD1AF3CC7B728BE6A744D3E889AF9BC1B8730BE4A588D3D4B9C2BBE2E853FBE1C416B3C2B5C3F3EFF9988BD1233E33DAF674F3E8615203E1637FDBD7AA9D3BC75E797BD181542BE6B3CCC38699B353E4C594B3EDC26B43CD9455B3DABFAD0BD2730363EF8DCC8BD29A927BEC2AB143DC9AA103E",
      torch_tensor_2_1_1_torch.float32: "0x040000004A6C3F3FF349263F"
    }
  }
#-}
