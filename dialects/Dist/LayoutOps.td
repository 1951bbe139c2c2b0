// The ops that ask for a layout, and leave the collectives to kerf-reshard. Part of DistOps.td.

defvar Dist_AsksForLayout = [Kerf_Barrier, Dist_Rule, Kerf_Gradient, AllTypesMatch<["input", "result"]>];

def Dist_ConstraintOp : Op<Dist_Dialect, "constraint", Dist_AsksForLayout # [
    Kerf_Cost, DeclareOpInterfaceMethods<Kerf_FactorOpInterface>,
    MemoryEffects<[MemWrite<Resource<"::kerf::dist::LayoutChoices">>]>]> {
  let summary = "Returns its input in the given layout";
  let description = [{
    The result has exactly this layout, and propagation carries it both ways. The op has a side
    effect, so that no rewrite drops it, even if its result is unused.

    ```mlir
    %y = dist.constraint %x to #dist.layout<[tp, _]> : tensor<16x8xf32>
    ```

    Propagation may add axes to the dimensions that are `open`, but none that is `replicated`. With
    `priorities`, one for each dimension, it carries the lower numbers through the model first.

    ```mlir
    %y = dist.constraint %x to #dist.layout<[a, _]> open [1] replicated [b] priorities [1, 0] : tensor<16x8xf32>
    ```

    The passes add three things. `for` says who asked, as in a `#dist.seed`. Dimensions are factored before the mesh is known, so `factors` says
    which dimension of the layout each of the tensor's is a factor of. `implicit` marks a constraint
    that is not the model's own, for which a plan names the op that reads it.

    ```mlir
    %y = dist.constraint %x to #dist.layout<[tp, _]> factors [0, 0, 1] : tensor<4x4x8xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Dist_LayoutAttr:$layout,
                       OptionalAttr<DenseI64ArrayAttr>:$factors, UnitAttr:$implicit,
                       OptionalAttr<DenseI64ArrayAttr>:$open, OptionalAttr<Dist_AxesAttr>:$replicated,
                       OptionalAttr<DenseI64ArrayAttr>:$priorities, OptionalAttr<Dist_SeedAttr>:$seed);
  let results = (outs Kerf_Tensor:$result);
  let hasCustomAssemblyFormat = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "LayoutAttr":$layout,
                                 CArg<"bool", "false">:$implicit), [{
    build($_builder, $_state, input.getType(), input, layout, ::mlir::DenseI64ArrayAttr(), implicit,
          ::mlir::DenseI64ArrayAttr(), AxesAttr(), ::mlir::DenseI64ArrayAttr(), SeedAttr());
  }]>];
  let extraClassDeclaration = [{
    /// These two take a dimension of the tensor, which may be a factor of one of the layout.
    bool isOpen(unsigned dim);
    int64_t priorityOf(unsigned dim);
    /// Replaces the layout with one that has the tensor's own dimensions.
    void setUnfactoredLayout(LayoutAttr layout);
  }];
  let hasVerifier = 1;
}

def Dist_BucketOp : Dist_Op<"bucket", Dist_AsksForLayout> {
  let summary = "Returns its input in the op's `dist.layout`, by collectives that a block shares";
  let description = [{
    Propagation carries nothing through this op. The collectives that it causes serve nothing
    else, and become one with the others of their block and purpose. That is how FSDP gathers a
    block's weights, and how its gradients are reduced.

    ```mlir
    %whole = dist.bucket %w block 3 for forward_weights {dist.layout = #dist.layout<[tp, _]>} : tensor<64x32xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$block, Dist_Traffic:$traffic);
  let assemblyFormat = "$input `block` $block `for` $traffic attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def Dist_RouteOp : Dist_Op<"route", [Dist_Rule, Kerf_Gradient, AllTypesMatch<["input", "result"]>,
    DeclareOpInterfaceMethods<Kerf_FactorOpInterface>]> {
  let summary = "Reorders the parts of a tensor that the ranks hold";
  let description = [{
    The indices of `dims`, which ascend, are counted in row-major order. Part `i` of the result is
    part `sources[i]` of the input, and each part is read once. Where each rank holds
    one part, `kerf-localize` sends the parts straight to their places.

    ```mlir
    %y = dist.route %x dims [0] sources [3, 0, 1, 2] : tensor<4x8xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, DenseI64ArrayAttr:$dims, DenseI64ArrayAttr:$sources,
                       OptionalAttr<StrAttr>:$why);
  let assemblyFormat = "$input `dims` $dims `sources` $sources attr-dict `:` type($result)";
}
