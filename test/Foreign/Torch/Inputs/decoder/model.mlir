#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map7 = affine_map<(d0, d1, d2) -> (d2)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map10 = affine_map<(d0, d1) -> (0, d1)>
#map11 = affine_map<(d0, d1) -> ()>
#map12 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map14 = affine_map<(d0, d1, d2) -> (d1, d2)>
module {
  func.func @main(%arg0: tensor<4x5xi64>) -> tensor<4x5x11xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c11 = arith.constant 11 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<4x2x5x5xf32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_4 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_5 = arith.constant dense<true> : tensor<5x5xi1>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_1> : tensor<8x8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_24_torch.float32_1> : tensor<24xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_24_8_torch.float32_1> : tensor<24x8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_12 = arith.constant 0xFFF0000000000000 : f64
    %cst_13 = arith.constant 0.70710678118654757 : f64
    %cst_14 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_24_8_torch.float32> : tensor<24x8xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_18 = arith.constant 1.000000e-05 : f64
    %cst_19 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_11_8_torch.float32> : tensor<11x8xf32>
    %cst_21 = arith.constant 8.000000e+00 : f64
    %cst_22 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<4x5x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<4x5xi64>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %119 = arith.index_cast %in : i64 to index
      %120 = linalg.index 2 : index
      %121 = arith.cmpi slt, %119, %c11 : index
      cf.assert %121, "index must be smaller than dim size"
      %122 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %122, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_20[%119, %120] : tensor<11x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<4x5x8xf32>
    %2 = tensor.empty() : tensor<5xi64>
    %3 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%2 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %119 = linalg.index 0 : index
      %120 = arith.index_cast %119 : index to i64
      linalg.yield %120 : i64
    } -> tensor<5xi64>
    %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [5, 1] : tensor<5xi64> into tensor<5x1xi64>
    %4 = tensor.empty() : tensor<5x4xf32>
    %5 = linalg.generic {indexing_maps = [#map3, #map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%expanded, %cst_19 : tensor<5x1xi64>, tensor<4xf32>) outs(%4 : tensor<5x4xf32>) {
    ^bb0(%in: i64, %in_70: f32, %out: f32):
      %119 = arith.sitofp %in : i64 to f32
      %120 = arith.mulf %119, %in_70 : f32
      linalg.yield %120 : f32
    } -> tensor<5x4xf32>
    %6 = tensor.empty() : tensor<4x5x8xf64>
    %7 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<4x5x8xf32>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %119 = arith.extf %in : f32 to f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %8 = tensor.empty() : tensor<4x5x1xf64>
    %9 = linalg.fill ins(%cst : f64) outs(%8 : tensor<4x5x1xf64>) -> tensor<4x5x1xf64>
    %10 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%7 : tensor<4x5x8xf64>) outs(%9 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.addf %in, %out : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %11 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%10 : tensor<4x5x1xf64>) outs(%8 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.divf %in, %cst_21 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %12 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7, %11 : tensor<4x5x8xf64>, tensor<4x5x1xf64>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f64, %in_70: f64, %out: f64):
      %119 = arith.subf %in, %in_70 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %13 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12, %12 : tensor<4x5x8xf64>, tensor<4x5x8xf64>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f64, %in_70: f64, %out: f64):
      %119 = arith.mulf %in, %in_70 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %14 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%13 : tensor<4x5x8xf64>) outs(%9 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.addf %in, %out : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %15 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14 : tensor<4x5x1xf64>) outs(%8 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.divf %in, %cst_21 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %16 = tensor.empty() : tensor<4x5x1xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<4x5x1xf64>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %119 = arith.truncf %in : f64 to f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %18 = linalg.fill ins(%cst_0 : f32) outs(%16 : tensor<4x5x1xf32>) -> tensor<4x5x1xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<4x5x8xf32>) outs(%18 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.addf %in, %out : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.divf %in, %cst_22 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_18 : f64 to f32
      %120 = arith.addf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x5x1xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%21 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.rsqrt %in : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %20 : tensor<4x5x8xf32>, tensor<4x5x1xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.subf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%23, %22 : tensor<4x5x8xf32>, tensor<4x5x1xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24, %cst_17 : tensor<4x5x8xf32>, tensor<8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %26 = linalg.generic {indexing_maps = [#map1, #map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25, %cst_16 : tensor<4x5x8xf32>, tensor<8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %collapsed = tensor.collapse_shape %26 [[0, 1], [2]] : tensor<4x5x8xf32> into tensor<20x8xf32>
    %27 = tensor.empty() : tensor<8x24xf32>
    %transposed = linalg.transpose ins(%cst_15 : tensor<24x8xf32>) outs(%27 : tensor<8x24xf32>) permutation = [1, 0] 
    %28 = tensor.empty() : tensor<20x24xf32>
    %29 = linalg.fill ins(%cst_0 : f32) outs(%28 : tensor<20x24xf32>) -> tensor<20x24xf32>
    %30 = linalg.matmul ins(%collapsed, %transposed : tensor<20x8xf32>, tensor<8x24xf32>) outs(%29 : tensor<20x24xf32>) -> tensor<20x24xf32>
    %31 = linalg.generic {indexing_maps = [#map5, #map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%30, %cst_14 : tensor<20x24xf32>, tensor<24xf32>) outs(%28 : tensor<20x24xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<20x24xf32>
    %expanded_23 = tensor.expand_shape %31 [[0, 1], [2]] output_shape [4, 5, 24] : tensor<20x24xf32> into tensor<4x5x24xf32>
    %extracted_slice = tensor.extract_slice %expanded_23[0, 0, 0] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %extracted_slice_24 = tensor.extract_slice %expanded_23[0, 0, 8] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %extracted_slice_25 = tensor.extract_slice %expanded_23[0, 0, 16] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %expanded_26 = tensor.expand_shape %extracted_slice [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %32 = tensor.empty() : tensor<4x2x5x4xf32>
    %transposed_27 = linalg.transpose ins(%expanded_26 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_28 = tensor.expand_shape %extracted_slice_24 [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %transposed_29 = linalg.transpose ins(%expanded_28 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_30 = tensor.expand_shape %extracted_slice_25 [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %transposed_31 = linalg.transpose ins(%expanded_30 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %33 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<5x4xf32>) outs(%4 : tensor<5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.cos %in : f32
      linalg.yield %119 : f32
    } -> tensor<5x4xf32>
    %34 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_27, %33 : tensor<4x2x5x4xf32>, tensor<5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x4xf32>
    %35 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<5x4xf32>) outs(%4 : tensor<5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.sin %in : f32
      linalg.yield %119 : f32
    } -> tensor<5x4xf32>
    %36 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_29, %35 : tensor<4x2x5x4xf32>, tensor<5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x4xf32>
    %37 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34 : tensor<4x2x5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_13 : f64 to f32
      %120 = arith.mulf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x2x5x4xf32>
    %expanded_32 = tensor.expand_shape %3 [[0, 1]] output_shape [1, 5] : tensor<5xi64> into tensor<1x5xi64>
    %38 = tensor.empty() : tensor<5x5xi64>
    %39 = linalg.generic {indexing_maps = [#map10, #map3, #map5], iterator_types = ["parallel", "parallel"]} ins(%expanded_32, %expanded : tensor<1x5xi64>, tensor<5x1xi64>) outs(%38 : tensor<5x5xi64>) {
    ^bb0(%in: i64, %in_70: i64, %out: i64):
      %119 = arith.subi %in, %in_70 : i64
      linalg.yield %119 : i64
    } -> tensor<5x5xi64>
    %40 = tensor.empty() : tensor<5x5xi1>
    %41 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%39 : tensor<5x5xi64>) outs(%40 : tensor<5x5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %119 = arith.cmpi sle, %in, %c0_i64 : i64
      linalg.yield %119 : i1
    } -> tensor<5x5xi1>
    %42 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%41, %cst_5 : tensor<5x5xi1>, tensor<5x5xi1>) outs(%40 : tensor<5x5xi1>) {
    ^bb0(%in: i1, %in_70: i1, %out: i1):
      %119 = arith.andi %in, %in_70 : i1
      linalg.yield %119 : i1
    } -> tensor<5x5xi1>
    %43 = tensor.empty() : tensor<5x5xf32>
    %44 = linalg.generic {indexing_maps = [#map5, #map11, #map11, #map5], iterator_types = ["parallel", "parallel"]} ins(%42, %cst_3, %cst_4 : tensor<5x5xi1>, tensor<f32>, tensor<f32>) outs(%43 : tensor<5x5xf32>) {
    ^bb0(%in: i1, %in_70: f32, %in_71: f32, %out: f32):
      %119 = arith.select %in, %in_70, %in_71 : f32
      linalg.yield %119 : f32
    } -> tensor<5x5xf32>
    %45 = tensor.empty() : tensor<4x2x4x5xf32>
    %transposed_33 = linalg.transpose ins(%36 : tensor<4x2x5x4xf32>) outs(%45 : tensor<4x2x4x5xf32>) permutation = [0, 1, 3, 2] 
    %46 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_33 : tensor<4x2x4x5xf32>) outs(%45 : tensor<4x2x4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_13 : f64 to f32
      %120 = arith.mulf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x2x4x5xf32>
    %collapsed_34 = tensor.collapse_shape %37 [[0, 1], [2], [3]] : tensor<4x2x5x4xf32> into tensor<8x5x4xf32>
    %collapsed_35 = tensor.collapse_shape %46 [[0, 1], [2], [3]] : tensor<4x2x4x5xf32> into tensor<8x4x5xf32>
    %47 = tensor.empty() : tensor<8x5x5xf32>
    %48 = linalg.fill ins(%cst_0 : f32) outs(%47 : tensor<8x5x5xf32>) -> tensor<8x5x5xf32>
    %49 = linalg.batch_matmul ins(%collapsed_34, %collapsed_35 : tensor<8x5x4xf32>, tensor<8x4x5xf32>) outs(%48 : tensor<8x5x5xf32>) -> tensor<8x5x5xf32>
    %expanded_36 = tensor.expand_shape %49 [[0, 1], [2], [3]] output_shape [4, 2, 5, 5] : tensor<8x5x5xf32> into tensor<4x2x5x5xf32>
    %50 = tensor.empty() : tensor<4x2x5x5xf32>
    %51 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_36, %44 : tensor<4x2x5x5xf32>, tensor<5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %52 = tensor.empty() : tensor<4x2x5xi64>
    %53 = linalg.fill ins(%c0_i64 : i64) outs(%52 : tensor<4x2x5xi64>) -> tensor<4x2x5xi64>
    %54 = tensor.empty() : tensor<4x2x5xf32>
    %55 = linalg.fill ins(%cst_1 : f32) outs(%54 : tensor<4x2x5xf32>) -> tensor<4x2x5xf32>
    %56:2 = linalg.generic {indexing_maps = [#map8, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%51 : tensor<4x2x5x5xf32>) outs(%55, %53 : tensor<4x2x5xf32>, tensor<4x2x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_70: i64):
      %119 = linalg.index 3 : index
      %120 = arith.index_cast %119 : index to i64
      %121 = arith.maximumf %in, %out : f32
      %122 = arith.cmpf ogt, %in, %out : f32
      %123 = arith.select %122, %120, %out_70 : i64
      linalg.yield %121, %123 : f32, i64
    } -> (tensor<4x2x5xf32>, tensor<4x2x5xi64>)
    %expanded_37 = tensor.expand_shape %56#0 [[0], [1], [2, 3]] output_shape [4, 2, 5, 1] : tensor<4x2x5xf32> into tensor<4x2x5x1xf32>
    %57 = linalg.generic {indexing_maps = [#map8, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%51, %expanded_37 : tensor<4x2x5x5xf32>, tensor<4x2x5x1xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.subf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %58 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%57 : tensor<4x2x5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.exp %in : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %59 = tensor.empty() : tensor<4x2x5x1xf32>
    %60 = linalg.fill ins(%cst_0 : f32) outs(%59 : tensor<4x2x5x1xf32>) -> tensor<4x2x5x1xf32>
    %61 = linalg.generic {indexing_maps = [#map8, #map13], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%58 : tensor<4x2x5x5xf32>) outs(%60 : tensor<4x2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.addf %in, %out : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x1xf32>
    %62 = linalg.generic {indexing_maps = [#map8, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%58, %61 : tensor<4x2x5x5xf32>, tensor<4x2x5x1xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.divf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %63 = tensor.empty() : tensor<4x2x5x5xi1>
    %64 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%51 : tensor<4x2x5x5xf32>) outs(%63 : tensor<4x2x5x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %119 = arith.extf %in : f32 to f64
      %120 = arith.cmpf oeq, %119, %cst_12 : f64
      linalg.yield %120 : i1
    } -> tensor<4x2x5x5xi1>
    %65 = tensor.empty() : tensor<4x2x5x1xi1>
    %66 = linalg.fill ins(%true : i1) outs(%65 : tensor<4x2x5x1xi1>) -> tensor<4x2x5x1xi1>
    %67 = linalg.generic {indexing_maps = [#map8, #map13], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%64 : tensor<4x2x5x5xi1>) outs(%66 : tensor<4x2x5x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %119 = arith.andi %in, %out : i1
      linalg.yield %119 : i1
    } -> tensor<4x2x5x1xi1>
    %68 = linalg.generic {indexing_maps = [#map13, #map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%67, %cst_2, %62 : tensor<4x2x5x1xi1>, tensor<4x2x5x5xf32>, tensor<4x2x5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: i1, %in_70: f32, %in_71: f32, %out: f32):
      %119 = arith.select %in, %in_70, %in_71 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %collapsed_38 = tensor.collapse_shape %68 [[0, 1], [2], [3]] : tensor<4x2x5x5xf32> into tensor<8x5x5xf32>
    %collapsed_39 = tensor.collapse_shape %transposed_31 [[0, 1], [2], [3]] : tensor<4x2x5x4xf32> into tensor<8x5x4xf32>
    %69 = tensor.empty() : tensor<8x5x4xf32>
    %70 = linalg.fill ins(%cst_0 : f32) outs(%69 : tensor<8x5x4xf32>) -> tensor<8x5x4xf32>
    %71 = linalg.batch_matmul ins(%collapsed_38, %collapsed_39 : tensor<8x5x5xf32>, tensor<8x5x4xf32>) outs(%70 : tensor<8x5x4xf32>) -> tensor<8x5x4xf32>
    %expanded_40 = tensor.expand_shape %71 [[0, 1], [2], [3]] output_shape [4, 2, 5, 4] : tensor<8x5x4xf32> into tensor<4x2x5x4xf32>
    %72 = tensor.empty() : tensor<4x5x2x4xf32>
    %transposed_41 = linalg.transpose ins(%expanded_40 : tensor<4x2x5x4xf32>) outs(%72 : tensor<4x5x2x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_42 = tensor.collapse_shape %transposed_41 [[0], [1], [2, 3]] : tensor<4x5x2x4xf32> into tensor<4x5x8xf32>
    %73 = tensor.empty() : tensor<8x8xf32>
    %transposed_43 = linalg.transpose ins(%cst_11 : tensor<8x8xf32>) outs(%73 : tensor<8x8xf32>) permutation = [1, 0] 
    %74 = tensor.empty() : tensor<4x8x8xf32>
    %75 = linalg.generic {indexing_maps = [#map14, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_43 : tensor<8x8xf32>) outs(%74 : tensor<4x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<4x8x8xf32>
    %76 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<4x5x8xf32>) -> tensor<4x5x8xf32>
    %77 = linalg.batch_matmul ins(%collapsed_42, %75 : tensor<4x5x8xf32>, tensor<4x8x8xf32>) outs(%76 : tensor<4x5x8xf32>) -> tensor<4x5x8xf32>
    %78 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %77 : tensor<4x5x8xf32>, tensor<4x5x8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %79 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%78 : tensor<4x5x8xf32>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %119 = arith.extf %in : f32 to f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %80 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%79 : tensor<4x5x8xf64>) outs(%9 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.addf %in, %out : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %81 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80 : tensor<4x5x1xf64>) outs(%8 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.divf %in, %cst_21 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %82 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%79, %81 : tensor<4x5x8xf64>, tensor<4x5x1xf64>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f64, %in_70: f64, %out: f64):
      %119 = arith.subf %in, %in_70 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %83 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82, %82 : tensor<4x5x8xf64>, tensor<4x5x8xf64>) outs(%6 : tensor<4x5x8xf64>) {
    ^bb0(%in: f64, %in_70: f64, %out: f64):
      %119 = arith.mulf %in, %in_70 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x8xf64>
    %84 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%83 : tensor<4x5x8xf64>) outs(%9 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.addf %in, %out : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %85 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%84 : tensor<4x5x1xf64>) outs(%8 : tensor<4x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %119 = arith.divf %in, %cst_21 : f64
      linalg.yield %119 : f64
    } -> tensor<4x5x1xf64>
    %86 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%85 : tensor<4x5x1xf64>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %119 = arith.truncf %in : f64 to f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %87 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%78 : tensor<4x5x8xf32>) outs(%18 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.addf %in, %out : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %88 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%87 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.divf %in, %cst_22 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %89 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%86 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_18 : f64 to f32
      %120 = arith.addf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x5x1xf32>
    %90 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%89 : tensor<4x5x1xf32>) outs(%16 : tensor<4x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.rsqrt %in : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x1xf32>
    %91 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%78, %88 : tensor<4x5x8xf32>, tensor<4x5x1xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.subf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %92 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91, %90 : tensor<4x5x8xf32>, tensor<4x5x1xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %93 = linalg.generic {indexing_maps = [#map1, #map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%92, %cst_10 : tensor<4x5x8xf32>, tensor<8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %94 = linalg.generic {indexing_maps = [#map1, #map7, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93, %cst_9 : tensor<4x5x8xf32>, tensor<8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %collapsed_44 = tensor.collapse_shape %94 [[0, 1], [2]] : tensor<4x5x8xf32> into tensor<20x8xf32>
    %transposed_45 = linalg.transpose ins(%cst_8 : tensor<24x8xf32>) outs(%27 : tensor<8x24xf32>) permutation = [1, 0] 
    %95 = linalg.matmul ins(%collapsed_44, %transposed_45 : tensor<20x8xf32>, tensor<8x24xf32>) outs(%29 : tensor<20x24xf32>) -> tensor<20x24xf32>
    %96 = linalg.generic {indexing_maps = [#map5, #map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%95, %cst_7 : tensor<20x24xf32>, tensor<24xf32>) outs(%28 : tensor<20x24xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<20x24xf32>
    %expanded_46 = tensor.expand_shape %96 [[0, 1], [2]] output_shape [4, 5, 24] : tensor<20x24xf32> into tensor<4x5x24xf32>
    %extracted_slice_47 = tensor.extract_slice %expanded_46[0, 0, 0] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %extracted_slice_48 = tensor.extract_slice %expanded_46[0, 0, 8] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %extracted_slice_49 = tensor.extract_slice %expanded_46[0, 0, 16] [4, 5, 8] [1, 1, 1] : tensor<4x5x24xf32> to tensor<4x5x8xf32>
    %expanded_50 = tensor.expand_shape %extracted_slice_47 [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %transposed_51 = linalg.transpose ins(%expanded_50 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_52 = tensor.expand_shape %extracted_slice_48 [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %transposed_53 = linalg.transpose ins(%expanded_52 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_54 = tensor.expand_shape %extracted_slice_49 [[0], [1], [2, 3]] output_shape [4, 5, 2, 4] : tensor<4x5x8xf32> into tensor<4x5x2x4xf32>
    %transposed_55 = linalg.transpose ins(%expanded_54 : tensor<4x5x2x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %97 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_51, %33 : tensor<4x2x5x4xf32>, tensor<5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x4xf32>
    %98 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_53, %35 : tensor<4x2x5x4xf32>, tensor<5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.mulf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x4xf32>
    %99 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%97 : tensor<4x2x5x4xf32>) outs(%32 : tensor<4x2x5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_13 : f64 to f32
      %120 = arith.mulf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x2x5x4xf32>
    %transposed_56 = linalg.transpose ins(%98 : tensor<4x2x5x4xf32>) outs(%45 : tensor<4x2x4x5xf32>) permutation = [0, 1, 3, 2] 
    %100 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_56 : tensor<4x2x4x5xf32>) outs(%45 : tensor<4x2x4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.truncf %cst_13 : f64 to f32
      %120 = arith.mulf %in, %119 : f32
      linalg.yield %120 : f32
    } -> tensor<4x2x4x5xf32>
    %collapsed_57 = tensor.collapse_shape %99 [[0, 1], [2], [3]] : tensor<4x2x5x4xf32> into tensor<8x5x4xf32>
    %collapsed_58 = tensor.collapse_shape %100 [[0, 1], [2], [3]] : tensor<4x2x4x5xf32> into tensor<8x4x5xf32>
    %101 = linalg.batch_matmul ins(%collapsed_57, %collapsed_58 : tensor<8x5x4xf32>, tensor<8x4x5xf32>) outs(%48 : tensor<8x5x5xf32>) -> tensor<8x5x5xf32>
    %expanded_59 = tensor.expand_shape %101 [[0, 1], [2], [3]] output_shape [4, 2, 5, 5] : tensor<8x5x5xf32> into tensor<4x2x5x5xf32>
    %102 = linalg.generic {indexing_maps = [#map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_59, %44 : tensor<4x2x5x5xf32>, tensor<5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %103:2 = linalg.generic {indexing_maps = [#map8, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%102 : tensor<4x2x5x5xf32>) outs(%55, %53 : tensor<4x2x5xf32>, tensor<4x2x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_70: i64):
      %119 = linalg.index 3 : index
      %120 = arith.index_cast %119 : index to i64
      %121 = arith.maximumf %in, %out : f32
      %122 = arith.cmpf ogt, %in, %out : f32
      %123 = arith.select %122, %120, %out_70 : i64
      linalg.yield %121, %123 : f32, i64
    } -> (tensor<4x2x5xf32>, tensor<4x2x5xi64>)
    %expanded_60 = tensor.expand_shape %103#0 [[0], [1], [2, 3]] output_shape [4, 2, 5, 1] : tensor<4x2x5xf32> into tensor<4x2x5x1xf32>
    %104 = linalg.generic {indexing_maps = [#map8, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%102, %expanded_60 : tensor<4x2x5x5xf32>, tensor<4x2x5x1xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.subf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %105 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%104 : tensor<4x2x5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = math.exp %in : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %106 = linalg.generic {indexing_maps = [#map8, #map13], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%105 : tensor<4x2x5x5xf32>) outs(%60 : tensor<4x2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %119 = arith.addf %in, %out : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x1xf32>
    %107 = linalg.generic {indexing_maps = [#map8, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%105, %106 : tensor<4x2x5x5xf32>, tensor<4x2x5x1xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.divf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %108 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%102 : tensor<4x2x5x5xf32>) outs(%63 : tensor<4x2x5x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %119 = arith.extf %in : f32 to f64
      %120 = arith.cmpf oeq, %119, %cst_12 : f64
      linalg.yield %120 : i1
    } -> tensor<4x2x5x5xi1>
    %109 = linalg.generic {indexing_maps = [#map8, #map13], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%108 : tensor<4x2x5x5xi1>) outs(%66 : tensor<4x2x5x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %119 = arith.andi %in, %out : i1
      linalg.yield %119 : i1
    } -> tensor<4x2x5x1xi1>
    %110 = linalg.generic {indexing_maps = [#map13, #map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%109, %cst_2, %107 : tensor<4x2x5x1xi1>, tensor<4x2x5x5xf32>, tensor<4x2x5x5xf32>) outs(%50 : tensor<4x2x5x5xf32>) {
    ^bb0(%in: i1, %in_70: f32, %in_71: f32, %out: f32):
      %119 = arith.select %in, %in_70, %in_71 : f32
      linalg.yield %119 : f32
    } -> tensor<4x2x5x5xf32>
    %collapsed_61 = tensor.collapse_shape %110 [[0, 1], [2], [3]] : tensor<4x2x5x5xf32> into tensor<8x5x5xf32>
    %collapsed_62 = tensor.collapse_shape %transposed_55 [[0, 1], [2], [3]] : tensor<4x2x5x4xf32> into tensor<8x5x4xf32>
    %111 = linalg.batch_matmul ins(%collapsed_61, %collapsed_62 : tensor<8x5x5xf32>, tensor<8x5x4xf32>) outs(%70 : tensor<8x5x4xf32>) -> tensor<8x5x4xf32>
    %expanded_63 = tensor.expand_shape %111 [[0, 1], [2], [3]] output_shape [4, 2, 5, 4] : tensor<8x5x4xf32> into tensor<4x2x5x4xf32>
    %transposed_64 = linalg.transpose ins(%expanded_63 : tensor<4x2x5x4xf32>) outs(%72 : tensor<4x5x2x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_65 = tensor.collapse_shape %transposed_64 [[0], [1], [2, 3]] : tensor<4x5x2x4xf32> into tensor<4x5x8xf32>
    %transposed_66 = linalg.transpose ins(%cst_6 : tensor<8x8xf32>) outs(%73 : tensor<8x8xf32>) permutation = [1, 0] 
    %112 = linalg.generic {indexing_maps = [#map14, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_66 : tensor<8x8xf32>) outs(%74 : tensor<4x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<4x8x8xf32>
    %113 = linalg.batch_matmul ins(%collapsed_65, %112 : tensor<4x5x8xf32>, tensor<4x8x8xf32>) outs(%76 : tensor<4x5x8xf32>) -> tensor<4x5x8xf32>
    %114 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%78, %113 : tensor<4x5x8xf32>, tensor<4x5x8xf32>) outs(%0 : tensor<4x5x8xf32>) {
    ^bb0(%in: f32, %in_70: f32, %out: f32):
      %119 = arith.addf %in, %in_70 : f32
      linalg.yield %119 : f32
    } -> tensor<4x5x8xf32>
    %115 = tensor.empty() : tensor<8x11xf32>
    %transposed_67 = linalg.transpose ins(%cst_20 : tensor<11x8xf32>) outs(%115 : tensor<8x11xf32>) permutation = [1, 0] 
    %collapsed_68 = tensor.collapse_shape %114 [[0, 1], [2]] : tensor<4x5x8xf32> into tensor<20x8xf32>
    %116 = tensor.empty() : tensor<20x11xf32>
    %117 = linalg.fill ins(%cst_0 : f32) outs(%116 : tensor<20x11xf32>) -> tensor<20x11xf32>
    %118 = linalg.matmul ins(%collapsed_68, %transposed_67 : tensor<20x8xf32>, tensor<8x11xf32>) outs(%117 : tensor<20x11xf32>) -> tensor<20x11xf32>
    %expanded_69 = tensor.expand_shape %118 [[0, 1], [2]] output_shape [4, 5, 11] : tensor<20x11xf32> into tensor<4x5x11xf32>
    return %expanded_69 : tensor<4x5x11xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_8_torch.float32_1: "0x0400000088B498BE0C9B08BE41FF78BE496BAB3E8F8F1BBE574A25BE3EAD3D3EF07927BEE34F32BE3058FDBC29320BBD9A028DBEF9E8963EFFB31FBEA66B003E99729D3E0295363E90074D3D86059A3E84AB423DE57F27BE843EAB3EFF5FAB3DFA9DB0BE8323CEBDE59B76BE91B59E3E22286FBDEE00A5BE5B12B6BC6D5D633E981DBC3DDAF4E43DAA7E063D8CF9063E426CB0BDE10410BE4733A9BE595E88BE92E81C3E315E56BEFBC24F3D8A1EE73DE811CD3C49BA6ABE2A1DAD3E798652BE75E3943E9C0090BEFB2CAEBD10F0443E08EC13BE6310983EA62379BECF0398BE0B4023BE45186A3DB3ACA63E6CD62CBEAA79013E0288B5BD6C069DBDA81A853E95498CBE",
      torch_tensor_24_torch.float32_1: "0x04000000C303F3BD34DFA7BEF268143E9737B03EF721CEBD66E395BE0232A4BE0E74B53DC64EDBBC2DD336BEEE5B923DC57C093ED6F78F3E4A8A8C3EE2C358BDED9D9FBEC192A3BE1004A93E840A203EB9D01D3E2A9F9CBE73A0A73EC77CAB3E676FA33E",
      torch_tensor_24_8_torch.float32_1: "0x04000000D389EF3DF3F5B43EAAC63B3E8C0F613EE06BFDBD53B72D3E0767263D16ECACBDB3154CBE59254BBE794A8BBE2B0C733E3AB1803E81D124BDB88151BE2CE98B3E0C85673E594BD73C65EE2ABE8D5DA63E660D143E846B89BE2140AD3E1A76893EB5F503BE8D854B3ED6B44DBE53F262BD28B4993E92586F3C290580BEAF02F2BD1B8CC4BD03B28BBDDC960A3D7B69A73EC5119B3C83895FBEBF72943CC8972D3EF395333EC770A5BE739181BD068686BE077A1ABEAD70023E1C8C80BE5A94063E2FA5993ED3F6BD3C584B71BE88B601BECD1C9E3D8AFE89BE53DD333E8A57A4BE3F03AEBEADE3AFBE85E392BD5C72733EBC54ABBE0076963EE1D210BE1C12D43D8514843C853AA3BEE51F963EF6EF423EB4EEB33E06E8363E72F86EBE6713973E17A99B3C48AF2B3E862591BE8B43D0BD23BDB1BEE8020DBEBE349C3D24218EBE58CFE63D4658423ECCBD493DEA3B72BE0D598CBED063DFBD7AEB1E3E8C8EB23EC82E503E5D1323BD99DFFD3D6397B1BEDD9B9ABE1CEE283E6F104DBEDC2C2E3E22937FBE5B5233BE881A95BE30ED3C3E538F13BD0C508B3E3F0E603ED754483EA1443A3C68DEDFBDF56F9DBDEB75403D4D77333E00A47DBEEFEC973E3D751DBD32AF97BE44E243BE4B2BA03E0F8CA53EAEACA7BE63587F3E6370353E214C563EF83C993EF01E43BE64A5E43D8328143EC6F5D5BD9450F23DA653D0BDA2D55F3E0AE6C8BD6AF706BE2849B63DAE69003EBFE130BEB403003D79D0513E2E1610BD7E5CDC3D55A3AEBDF1C9FD3D1D2183BEA0E354BE74C437BED65BA63E73D6C2BD4B0E7DBAF7672FBEB6B5B43ED2CBB03EB98588BE36BF92BE1D3689BE6C7DDFBAF591B8BD89F86CBE6ADA01BEF1CC883D6F293DBE6171A03DDD0AA6BD406E2FBE97F4463D3AD8943E4FC474BE077D863C188205BEABA2B13E97BEABBE4589ADBEAC5FB23EE80E65BE91D28A3D1AF8F9BC2E8898BD98B8A1BDD70D663E4F6F8A3C393EB0BEB3BB55BE93D6F6BD0D2F363E95496ABECAAFAA3EF445A1BD4A0482BDD2D68D3EA3F6353EB486993E526B513ED5A6DBBDE23370BE877ED7BC83D1953E",
      torch_tensor_8_torch.float32_3: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_8_torch.float32: "0x04000000DDEEF13C0ED3343DD54E8EBEAA9DE33C6BB37A3E771EA33EDFC9543EA00E423DC313293EDB1F30BE350296BE8FA99BBE2F96B43E7BD1653EDB407ABE1CA50D3E2FB3883E1AF3B43E4A489E3ED43E8C3E5E00A6BDE11BFEBD2FA0943E0CE14A3E05DE59BE50BDA23E0EEC2E3E315C453ED2EA62BED6BCCF3D96D5FDBDCE708D3E784A82BD39F20C3EA99C803D33091A3EB90FF6BD0A85303E9DDF7CBE5789A33DD2F374BE1695B2BE5E5E91BECBE88E3E36E0433ECFD5A93EB804913E93A8A1BE031177BE20FF69BD9E1E6BBEFC657B3E1EDA88BEA2A330BE98E1AEBEBD8B4DBE63E2943E1E36943E9994813E1CC58B3EBFF5A03ECF68B9BD3A4C1F3E9046A13E",
      torch_tensor_24_torch.float32: "0x04000000AF5D7A3E52C186BE9350143E3B79F3BD0DAC2EBEB113823D42103CBEB8D4A63DE7318E3DAB6786BE9B1D713DED331A3E5E4E0F3EB44A36BDBD6594BE2A3D5FBD457AFB3D811904BE4C6C093EAD1A713E000A3DBED280643BDFB3153EA901E33C",
      torch_tensor_24_8_torch.float32: "0x040000004D70ACBE123CD0BB775188BE67A18BBEE4959FBCEA6E593D0B4414BE5DD3563E8F505CBE6440A43EE51A783E88A698BE2536B4BD67B0823C8F49533D86BBAB3DFF120E3E4A7DAD3C2AA630BE0E502B3E81A4ADBE2E9556BE1842B5BD975A30BE714EFDBD0C5E94BEB0059ABDB5C69A3D16DB6BBE02A394BC3595813EE4DE14BD5DFD203C86DCF9BC2E8A923DCF32663E4A78AB3E30EA653EB9DCAB3E4477D1BC129DA2BE61A22BBE9783763EC23316BB33F333BE9DB78ABE4668A9BE24C898BE97DE92BD4F8B463EA4BB433EB094AEBE4ED5613E3BA68DBED01399BDF9CB12BEE6778BBDD42A8EBD0C70A2BE884C9CBE439B62BD88D2953B0F7724BE3361083E8FEDA2BEC476C3BC22319F3E34AC13BE0576A33E191D033EE55CA3BE970F653EEA1B27BDD59D21BEB1C0903EE64792BEE6641B3D619997BDA844813E4A1FCA3D26F62D3EE2B6FF3D4E1FAEBD044798BDB72C95BE252B443EB3B98F3E42B7773ECD5F7FBED22C813CA2367FBEEB4B47BE40F652BE2773F73D5DBE57BEEDC1FCBB42AF733CE360693E0ED688BE428B78BED03852BE28677D3EE62302BE11B0983E79EA023EC25F373D487B2CBB01238FBDD6B1353DD656A5BD4ACE22BB43C6383D21988DBE7FC13DBEFB2B923ED8E792BE13F9CFBC4312B33E23C8023EB401243C87DF9CBE9058333EC4EF80BE288ACDBD95F0F2BD147456BDFF717D3B5D4E953E33C9343D4123A23EAC765D3ECAE264BE3660223E78EC7FBEEB7019BEB3F7D43DA915EF3D48CE873E8C17E9BDF25E143AD3623A3EF80FAFBE9CDF823E5FB095BE6EAC9F3BE83576BD0DAD3EBE73673F3D33B0953E76A9D3BDB2F056BE5DE505BEC16AB3BE0D6C233EC1DF2DBE5D9A71BE2C9250BE0528503EE5B93F3EB1EF8A3EDE51033E0AD0F1BD9257CABD04EAD53DDECD943EF8DEC43D034C2BBEAA2F2ABEEF25ABBE7A6F9C3D762B4BBE7864A1BE4ABB9E3EAA1C6BBE8BBE24BD8871CF3D0A8B383CF59B73BE655292BE8E49903ECCD06B3D972D963E79BDF2BDE947D53D4A94A5BD5CCD80BC5F7F5CBE35E2F43DB7EDE43DA5FCEEBBB8D8A2BDE22B5FBE",
      torch_tensor_8_torch.float32_1: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32: "0x0400000066980D3F545F783F8ED2DC3E5362633F",
      torch_tensor_11_8_torch.float32: "0x04000000851B90BF8A8093BFD64B80BE5D25DEBE1545593F8327313F6DCCA1BEC15F07C03801A53EF4B4A1BFFF30B33EBBC39D3E776FF53D936B9E3F8EF28E3F7C367DBEC223ADBF4614D9BF0410113F5D234B3F8B4D193F5B0DC7BFCAC6AEBE4E2FED3F6B0C403F2BE315BFEB8E31BEA4E13B3EC0D6B13F000DCB3F9C40723F33FB57BFC8131DBF6467013D2840FCBE70607E3ED01FE13ED637E63DF80A243F3CDFE13EB987D1BD9CDD4A3F534F94BE1712573D2FDA053F55571340B704BCBF9E18CBBF9F4F2CBFDE715F3FF415873FAA1C363E10DD6BBE0894C8BE5D150B3F1752CABE9476E4BE24783E3F75AFC23FAD455A40D9FDC3BF23F89DBFC2ECE83FFC300DBF3EBA11BF3F836B3F392F8E3F981AA53FCE34BDBF8B4D2440C23CF2BE4FCDAB3ECA8558BB1BD108BF9097953F44FCC93ED481F83F9E9F4A3F29E7A5BCB0D4DFBE4A84C4BFAE4AD3BEA75F773FE5F8CF3F6332BBBE5EB6A6BF0B94CB3D7F36E23E"
    }
  }
#-}
