module @jit_model attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<6x5xf32>, %arg1: tensor<6x5xf32>, %arg2: tensor<6x4x5xf32>, %arg3: tensor<6x7x8x2xf32>) -> (tensor<6x5xf32> {jax.result_info = "result[0]"}, tensor<6x5xf32> {jax.result_info = "result[1]"}, tensor<6x5xf32> {jax.result_info = "result[2]"}, tensor<6x5xf32> {jax.result_info = "result[3]"}, tensor<6x4x5xf32> {jax.result_info = "result[4]"}, tensor<521xf32> {jax.result_info = "result[5]"}, tensor<521xf32> {jax.result_info = "result[6]"}) {
    %0 = stablehlo.convert %arg1 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %cst = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<complex<f32>>) -> tensor<6x5xcomplex<f32>>
    %2 = stablehlo.multiply %1, %0 : tensor<6x5xcomplex<f32>>
    %3 = stablehlo.convert %arg0 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %4 = stablehlo.add %3, %2 : tensor<6x5xcomplex<f32>>
    %5 = stablehlo.convert %arg1 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %cst_0 = stablehlo.constant dense<(0.000000e+00,2.000000e+00)> : tensor<complex<f32>>
    %6 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<complex<f32>>) -> tensor<6x5xcomplex<f32>>
    %7 = stablehlo.subtract %5, %6 : tensor<6x5xcomplex<f32>>
    %8 = stablehlo.multiply %4, %7 : tensor<6x5xcomplex<f32>>
    %9 = stablehlo.convert %arg0 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %cst_1 = stablehlo.constant dense<(0.000000e+00,5.000000e-01)> : tensor<complex<f32>>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<complex<f32>>) -> tensor<6x5xcomplex<f32>>
    %11 = stablehlo.add %9, %10 : tensor<6x5xcomplex<f32>>
    %12 = stablehlo.divide %8, %11 : tensor<6x5xcomplex<f32>>
    %13 = stablehlo.real %12 : (tensor<6x5xcomplex<f32>>) -> tensor<6x5xf32>
    %14 = stablehlo.imag %12 : (tensor<6x5xcomplex<f32>>) -> tensor<6x5xf32>
    %15 = stablehlo.convert %arg1 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %cst_2 = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
    %16 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<complex<f32>>) -> tensor<6x5xcomplex<f32>>
    %17 = stablehlo.multiply %16, %15 : tensor<6x5xcomplex<f32>>
    %18 = stablehlo.convert %arg0 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %19 = stablehlo.add %18, %17 : tensor<6x5xcomplex<f32>>
    %20 = stablehlo.sqrt %19 : tensor<6x5xcomplex<f32>>
    %21 = stablehlo.convert %arg1 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %cst_3 = stablehlo.constant dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>
    %22 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<complex<f32>>) -> tensor<6x5xcomplex<f32>>
    %23 = stablehlo.multiply %22, %21 : tensor<6x5xcomplex<f32>>
    %24 = stablehlo.convert %arg0 : (tensor<6x5xf32>) -> tensor<6x5xcomplex<f32>>
    %25 = stablehlo.add %24, %23 : tensor<6x5xcomplex<f32>>
    %26 = stablehlo.rsqrt %25 : tensor<6x5xcomplex<f32>>
    %27 = stablehlo.add %20, %26 : tensor<6x5xcomplex<f32>>
    %28 = stablehlo.real %27 : (tensor<6x5xcomplex<f32>>) -> tensor<6x5xf32>
    %29 = stablehlo.imag %27 : (tensor<6x5xcomplex<f32>>) -> tensor<6x5xf32>
    %30 = call @fft(%arg2) : (tensor<6x4x5xf32>) -> tensor<6x4x3xcomplex<f32>>
    %cst_4 = stablehlo.constant dense<(0.000000e+00,2.000000e+00)> : tensor<complex<f32>>
    %31 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<complex<f32>>) -> tensor<6x4x3xcomplex<f32>>
    %32 = stablehlo.multiply %30, %31 : tensor<6x4x3xcomplex<f32>>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %33 = call @_pad(%32, %c) : (tensor<6x4x3xcomplex<f32>>, tensor<i32>) -> tensor<6x4x3xcomplex<f32>>
    %34 = call @fft_0(%33) : (tensor<6x4x3xcomplex<f32>>) -> tensor<6x4x5xf32>
    %35 = stablehlo.reshape %arg3 : (tensor<6x7x8x2xf32>) -> tensor<672xf32>
    %36 = stablehlo.slice %35 [0:521] : (tensor<672xf32>) -> tensor<521xf32>
    %37 = call @fft_1(%36) : (tensor<521xf32>) -> tensor<521xcomplex<f32>>
    %38 = stablehlo.real %37 : (tensor<521xcomplex<f32>>) -> tensor<521xf32>
    %39 = stablehlo.imag %37 : (tensor<521xcomplex<f32>>) -> tensor<521xf32>
    return %13, %14, %28, %29, %34, %38, %39 : tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x5xf32>, tensor<6x4x5xf32>, tensor<521xf32>, tensor<521xf32>
  }
  func.func private @fft(%arg0: tensor<6x4x5xf32>) -> tensor<6x4x3xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = RFFT, length = [6, 4, 5] : (tensor<6x4x5xf32>) -> tensor<6x4x3xcomplex<f32>>
    return %0 : tensor<6x4x3xcomplex<f32>>
  }
  func.func private @_pad(%arg0: tensor<6x4x3xcomplex<f32>>, %arg1: tensor<i32>) -> tensor<6x4x3xcomplex<f32>> {
    %0 = stablehlo.convert %arg1 : (tensor<i32>) -> tensor<complex<f32>>
    %1 = stablehlo.pad %arg0, %0, low = [0, 0, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<6x4x3xcomplex<f32>>, tensor<complex<f32>>) -> tensor<6x4x3xcomplex<f32>>
    return %1 : tensor<6x4x3xcomplex<f32>>
  }
  func.func private @fft_0(%arg0: tensor<6x4x3xcomplex<f32>>) -> tensor<6x4x5xf32> {
    %0 = stablehlo.fft %arg0, type = IRFFT, length = [6, 4, 5] : (tensor<6x4x3xcomplex<f32>>) -> tensor<6x4x5xf32>
    return %0 : tensor<6x4x5xf32>
  }
  func.func private @fft_1(%arg0: tensor<521xf32>) -> tensor<521xcomplex<f32>> {
    %0 = stablehlo.convert %arg0 : (tensor<521xf32>) -> tensor<521xcomplex<f32>>
    %1 = stablehlo.fft %0, type = FFT, length = [521] : (tensor<521xcomplex<f32>>) -> tensor<521xcomplex<f32>>
    return %1 : tensor<521xcomplex<f32>>
  }
}
