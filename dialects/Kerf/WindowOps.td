// The ops that slide a window along an image. Part of KerfOps.td.

def Kerf_ConvOp
    : Kerf_FactorOp<"conv",
        [Kerf_Composite, Kerf_Gradient, Kerf_CostWith<["getFlops"]>, Kerf_Legalize,
         Kerf_LibraryCallWith<["fitsLibrary", "takesView"]>], ["localize"]> {
  let summary = "A convolution or one of its gradients: an einsum with sliding windows";
  let description = [{
    Each window has three letters: a row of the image, a position of the window, and a tap of the
    kernel. Each of the three tensors has one of them, of the same sort in every window. The op sums
    only the terms with `row = position * stride + tap * dilation - pad`, so rows outside the image
    count as zeros. Strides are positive, and a negative dilation mirrors the kernel.

    The other letters are as in `kerf.einsum`, and one that all three tensors have counts groups. If
    the result has the rows, the op is a transposed convolution, or the gradient of an image. If it
    has the taps, the op is the gradient of a kernel.

    ```mlir
    %y = kerf.conv "bchw,fcij->bfyx" %x, %k windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [1, 1]
        : (tensor<8x3x32x32xf32>, tensor<16x3x3x3xf32>) -> tensor<8x16x16x16xf32>
    %dx = kerf.conv "bfyx,fcij->bchw" %dy, %k windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [1, 1]
        : (tensor<8x16x16x16xf32>, tensor<16x3x3x3xf32>) -> tensor<8x3x32x32xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_Tensor:$lhs, Kerf_Tensor:$rhs, StrAttr:$windows,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DenseI64ArrayAttr:$pads);
  let assemblyFormat = [{
    $spec $lhs `,` $rhs `windows` $windows `stride` $strides `dilation` $dilations `pad` $pads
    attr-dict `:` functional-type(operands, results)
  }];
}

class Kerf_WindowOp<string mnemonic>
    : Kerf_FactorOp<mnemonic, [Kerf_Composite, Kerf_Gradient, Kerf_Cost], ["localize"]> {
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$dim, Kerf_Int:$stride, Kerf_Int:$dilation,
                       Kerf_Int:$pad);
  let assemblyFormat = [{
    $input `dim` $dim `stride` $stride `dilation` $dilation `pad` $pad attr-dict `:`
    functional-type(operands, results)
  }];
}

def Kerf_UnfoldOp : Kerf_WindowOp<"unfold"> {
  let summary = "Replaces a dimension with two: a window's position, and the tap within it";
  let description = [{
    Each element is the input's at `position * stride + tap * dilation - pad`, or zero if that lies
    outside. A pool reduces the taps.

    ```mlir
    %w = kerf.unfold %x dim 1 stride 2 dilation 1 pad 1 : (tensor<8x32xf32>) -> tensor<8x16x3xf32>
    ```
  }];
}

def Kerf_FoldOp : Kerf_WindowOp<"fold"> {
  let summary = "Adds overlapping windows up, which is the gradient of `kerf.unfold`";
  let description = [{
    ```mlir
    %x = kerf.fold %w dim 1 stride 2 dilation 1 pad 1 : (tensor<8x16x3xf32>) -> tensor<8x32xf32>
    ```
  }];
}
