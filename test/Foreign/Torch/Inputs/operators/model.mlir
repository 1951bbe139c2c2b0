#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0) -> (d0, 0)>
#map2 = affine_map<(d0) -> (d0)>
module {
  func.func @main(%arg0: tensor<4x5xf32>, %arg1: tensor<4x3xi64>) -> (tensor<4x5xf32>, tensor<4x5xi64>, tensor<2x5xf32>, tensor<2x5xi64>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x3xi64>) {
    %c0_i64 = arith.constant 0 : i64
    %c3 = arith.constant 3 : index
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c4 = arith.constant 4 : index
    %c1_i64 = arith.constant 1 : i64
    %extracted_slice = tensor.extract_slice %arg1[0, 0] [2, 3] [1, 1] : tensor<4x3xi64> to tensor<2x3xi64>
    %extracted_slice_1 = tensor.extract_slice %extracted_slice[0, 0] [2, 1] [1, 1] : tensor<2x3xi64> to tensor<2x1xi64>
    %0 = tensor.empty() : tensor<4x5xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<4x5xi64>) {
    ^bb0(%out: i64):
      %29 = linalg.index 1 : index
      %30 = arith.index_cast %29 : index to i64
      linalg.yield %30 : i64
    } -> tensor<4x5xi64>
    %2:2 = tm_tensor.sort dimension(1) outs(%arg0, %1 : tensor<4x5xf32>, tensor<4x5xi64>) {
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64, %arg5: i64):
      %29 = arith.cmpf ole, %arg2, %arg3 : f32
      tm_tensor.yield %29 : i1
    } -> tensor<4x5xf32>, tensor<4x5xi64>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<4x5xi64>) {
    ^bb0(%out: i64):
      %29 = linalg.index 0 : index
      %30 = arith.index_cast %29 : index to i64
      linalg.yield %30 : i64
    } -> tensor<4x5xi64>
    %4:2 = tm_tensor.sort dimension(0) outs(%arg0, %3 : tensor<4x5xf32>, tensor<4x5xi64>) {
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64, %arg5: i64):
      %29 = arith.cmpf oge, %arg2, %arg3 : f32
      tm_tensor.yield %29 : i1
    } -> tensor<4x5xf32>, tensor<4x5xi64>
    %extracted_slice_2 = tensor.extract_slice %4#0[0, 0] [2, 5] [1, 1] : tensor<4x5xf32> to tensor<2x5xf32>
    %extracted_slice_3 = tensor.extract_slice %4#1[0, 0] [2, 5] [1, 1] : tensor<4x5xi64> to tensor<2x5xi64>
    %5 = tensor.empty() : tensor<4x5xf32>
    %6 = linalg.fill ins(%cst_0 : f32) outs(%5 : tensor<4x5xf32>) -> tensor<4x5xf32>
    %7 = tensor.empty() : tensor<4xf32>
    %8 = linalg.fill ins(%cst_0 : f32) outs(%7 : tensor<4xf32>) -> tensor<4xf32>
    %9:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%arg0 : tensor<4x5xf32>) outs(%6, %8 : tensor<4x5xf32>, tensor<4xf32>) {
    ^bb0(%arg2: f32, %arg3: f32):
      %29 = arith.addf %arg2, %arg3 : f32
      tm_tensor.yield %29 : f32
    } -> tensor<4x5xf32>, tensor<4xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%5 : tensor<4x5xf32>) -> tensor<4x5xf32>
    %11 = tensor.empty() : tensor<5xf32>
    %12 = linalg.fill ins(%cst : f32) outs(%11 : tensor<5xf32>) -> tensor<5xf32>
    %13:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%arg0 : tensor<4x5xf32>) outs(%10, %12 : tensor<4x5xf32>, tensor<5xf32>) {
    ^bb0(%arg2: f32, %arg3: f32):
      %29 = arith.mulf %arg2, %arg3 : f32
      tm_tensor.yield %29 : f32
    } -> tensor<4x5xf32>, tensor<5xf32>
    %14 = tensor.empty() : tensor<12x1xi64>
    %15 = linalg.fill ins(%c0_i64 : i64) outs(%14 : tensor<12x1xi64>) -> tensor<12x1xi64>
    %16 = tensor.empty() : tensor<12xf32>
    %17 = linalg.fill ins(%cst_0 : f32) outs(%16 : tensor<12xf32>) -> tensor<12xf32>
    %18:3 = linalg.generic {indexing_maps = [#map1, #map1, #map2], iterator_types = ["parallel"]} outs(%15, %15, %17 : tensor<12x1xi64>, tensor<12x1xi64>, tensor<12xf32>) {
    ^bb0(%out: i64, %out_6: i64, %out_7: f32):
      %29 = linalg.index 0 : index
      %30 = arith.remsi %29, %c3 : index
      %31 = arith.divsi %29, %c3 : index
      %32 = arith.remsi %31, %c4 : index
      %extracted = tensor.extract %arg1[%32, %30] : tensor<4x3xi64>
      %extracted_8 = tensor.extract %arg0[%32, %30] : tensor<4x5xf32>
      %33 = arith.index_cast %32 : index to i64
      linalg.yield %33, %extracted, %extracted_8 : i64, i64, f32
    } -> (tensor<12x1xi64>, tensor<12x1xi64>, tensor<12xf32>)
    %19 = tensor.empty() : tensor<12x2xi64>
    %20 = linalg.fill ins(%c0_i64 : i64) outs(%19 : tensor<12x2xi64>) -> tensor<12x2xi64>
    %inserted_slice = tensor.insert_slice %18#0 into %20[0, 0] [12, 1] [1, 1] : tensor<12x1xi64> into tensor<12x2xi64>
    %inserted_slice_4 = tensor.insert_slice %18#1 into %inserted_slice[0, 1] [12, 1] [1, 1] : tensor<12x1xi64> into tensor<12x2xi64>
    %21 = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(false) ins(%18#2, %inserted_slice_4 : tensor<12xf32>, tensor<12x2xi64>) outs(%arg0 : tensor<4x5xf32>) {
    ^bb0(%arg2: f32, %arg3: f32):
      %29 = arith.addf %arg3, %arg2 : f32
      tm_tensor.yield %29 : f32
    } -> tensor<4x5xf32>
    %extracted_slice_5 = tensor.extract_slice %arg0[0, 0] [2, 5] [1, 1] : tensor<4x5xf32> to tensor<2x5xf32>
    %expanded = tensor.expand_shape %extracted_slice_5 [[0], [1, 2]] output_shape [2, 1, 5] : tensor<2x5xf32> into tensor<2x1x5xf32>
    %22 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%expanded, %extracted_slice_1 : tensor<2x1x5xf32>, tensor<2x1xi64>) outs(%arg0 : tensor<4x5xf32>) {
    ^bb0(%arg2: f32, %arg3: f32):
      %29 = arith.addf %arg3, %arg2 : f32
      tm_tensor.yield %29 : f32
    } -> tensor<4x5xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<4x5xf32>) outs(%5 : tensor<4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.atan %in : f32
      linalg.yield %29 : f32
    } -> tensor<4x5xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<4x5xf32>) outs(%5 : tensor<4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.tanh %in : f32
      linalg.yield %29 : f32
    } -> tensor<4x5xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%24 : tensor<4x5xf32>) outs(%5 : tensor<4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.asin %in : f32
      linalg.yield %29 : f32
    } -> tensor<4x5xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<4x5xf32>) outs(%5 : tensor<4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %29 = math.asinh %in : f32
      linalg.yield %29 : f32
    } -> tensor<4x5xf32>
    %27 = tensor.empty() : tensor<4x3xi64>
    %28 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<4x3xi64>) outs(%27 : tensor<4x3xi64>) {
    ^bb0(%in: i64, %out: i64):
      %29 = arith.shrsi %in, %c1_i64 : i64
      linalg.yield %29 : i64
    } -> tensor<4x3xi64>
    return %2#0, %2#1, %extracted_slice_2, %extracted_slice_3, %9#0, %13#0, %21, %22, %23, %25, %26, %28 : tensor<4x5xf32>, tensor<4x5xi64>, tensor<2x5xf32>, tensor<2x5xi64>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x5xf32>, tensor<4x3xi64>
  }
}
