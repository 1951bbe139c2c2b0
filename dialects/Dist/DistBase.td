#ifndef DIST_BASE_TD
#define DIST_BASE_TD

include "Dist/DistEnums.td"
include "Kerf/KerfBase.td"

def Dist_HoldsMesh : Kerf_Holds<"::kerf::dist::MeshAttr", "a #dist.mesh">;
def Dist_HoldsAxes : Kerf_Holds<"::kerf::dist::AxesAttr", "a #dist.axes">;
def Dist_HoldsLayout : Kerf_Holds<"::mlir::Attribute", "a #dist.layout, on a tensor",
    "::llvm::isa<::kerf::dist::LayoutAttr, ::mlir::ArrayAttr>(value)">;
def Dist_HoldsSeed : Kerf_Holds<"::mlir::Attribute", "a #dist.seed or a string",
    "::llvm::isa<::kerf::dist::SeedAttr, ::mlir::StringAttr>(value)">;
def Dist_HoldsShape : Kerf_Holds<"::mlir::Attribute", "an array of i64",
    "::llvm::isa<::mlir::DenseI64ArrayAttr, ::mlir::ArrayAttr>(value)">;
def Dist_HoldsNumbers : Kerf_Holds<"::mlir::DenseI64ArrayAttr", "an array of i64">;
def Dist_HoldsPair : Kerf_Holds<"::mlir::ArrayAttr", "a pair of a number and a string",
    "::kerf::dist::isBucketKey(value)">;

defvar Dist_Attributes = [
  Kerf_Discardable<"mesh", Dist_HoldsMesh, [Kerf_OnModule],
    "The ranks">,
  Kerf_Discardable<"roles", Kerf_HoldsDictionary, [Kerf_OnModule],
    "The name of the axis that has each role, where that is not the role's own">,
  Kerf_Discardable<"layout", Dist_HoldsLayout, [Kerf_OnArgument, Kerf_OnResult, Kerf_OnOp],
    "How the value is split. An op with several results has an array">,
  Kerf_Discardable<"seed", Dist_HoldsSeed, [Kerf_OnArgument, Kerf_OnResult],
    "Who chose the layout. Reports repeat a string as it is">,
  Kerf_Discardable<"fixed", Kerf_HoldsFlag, [Kerf_OnArgument, Kerf_OnResult, Kerf_OnOp],
    "Propagation may not add to the layout">,
  Kerf_Discardable<"confine", Dist_HoldsAxes, [Kerf_OnArgument, Kerf_OnOp],
    "Axes that propagation does not give the argument, or carry through the op">,
  Kerf_Discardable<"carry", Kerf_HoldsFlag, [Kerf_OnOp],
    "A linear op passes a pending sum on, even if that makes the collective larger">,
  Kerf_Discardable<"bucket", Dist_HoldsPair, [Kerf_OnOp],
    "The block and the purpose of a collective. Those of one pair, kind and group become one">,
  Kerf_Discardable<"pieces", Kerf_HoldsInteger, [Kerf_OnOp],
    "An all-gather or a reduce-scatter is to be cut into so many, which overlap its matrix products">,
  Kerf_Discardable<"sources", Dist_HoldsNumbers, [Kerf_OnOp],
    "For each member of a permute, the member that it receives from">,
  Kerf_Discardable<"checkpoint_layout", Kerf_HoldsString, [Kerf_OnModule],
    "How training saves, if not in kerf's own layout">,
  Kerf_Discardable<"local", Kerf_HoldsFlag, [Kerf_OnFunction],
    "Types are one rank's, padding included">,
  Kerf_Discardable<"shape", Dist_HoldsShape, [Kerf_OnArgument, Kerf_OnResult, Kerf_OnOp],
    "In a local function, the shape over all ranks of a split argument or result, or of an op's result that has padding">,
  Kerf_Discardable<"schedule", Kerf_HoldsStrings, [Kerf_OnModule],
    "The actions of each rank of `pp`, in order, such as `0F0 0B0`">,
  Kerf_Discardable<"keeps_weights", Kerf_HoldsFlag, [Kerf_OnModule],
    "`fsdp` gathers weights and reduces gradients once a step, not for each microbatch">,
  Kerf_Discardable<"split_points", Kerf_HoldsStrings, [Kerf_OnModule],
    "The module path at which each stage but the first begins">,
  Kerf_Discardable<"stage", Kerf_HoldsInteger, [Kerf_OnArgument, Kerf_OnResult],
    "The stage that holds it">,
  Kerf_Discardable<"copy", Kerf_HoldsFlag, [Kerf_OnArgument, Kerf_OnResult],
    "Another stage holds the same values, and those are the ones to count and to save">,
  Kerf_Discardable<"rank", Kerf_HoldsInteger, [Kerf_OnFunction],
    "It is the program of that rank of `pp`">
];

def Dist_Dialect : Kerf_DialectWith<"dist", Dist_Attributes> {
  let cppNamespace = "::kerf::dist";
  let summary = "Meshes, layouts and collectives";
  let remarks = [{
    A mesh's first axis may be `microbatch`. Its coordinate is a loop's counter, and not a rank's.

    Before the function is local, an op of this dialect changes only a value's layout, so it keeps
    its type. Afterwards, types show what one rank puts in and gets out.
  }];
  let dependentDialects = ["::kerf::KerfDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Dist_Attr<string name, string word> : AttrDef<Dist_Dialect, name> {
  let mnemonic = word;
  let hasCustomAssemblyFormat = 1;
}

def Dist_MeshAttr : Dist_Attr<"Mesh", "mesh"> {
  let summary = "Named axes, outermost first";
  let description = [{
    ```mlir
    #dist.mesh<dp = 2, tp = 4>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::StringAttr">:$names,
                        ArrayRefParameter<"int64_t">:$sizes);
  let genVerifyDecl = 1;
}

def Dist_AxisAttr : Dist_Attr<"Axis", "axis"> {
  let summary = "A mesh axis, or a part of one";
  let description = [{
    `tp` is the whole axis. `tp(2 by 4)` is the sub-axis of size 2 whose coordinate is
    `tp / 4 % 2`.
  }];
  // `size` is 0 for a whole axis.
  let parameters = (ins "::mlir::StringAttr":$name, "int64_t":$size, "int64_t":$stride);
}

def Dist_AxesAttr : Dist_Attr<"Axes", "axes"> {
  let summary = "Axes, major first";
  let description = [{
    As a group: the ranks that differ only on these axes, in that order.

    ```mlir
    #dist<axes[dp, tp]>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"AxisAttr">:$axes);
}

def Dist_LayoutAttr : Dist_Attr<"Layout", "layout"> {
  let summary = "The axes that split each dimension, and those with a reduction pending";
  let description = [{
    `_` is a whole dimension, and `*` nests axes, major first.

    ```mlir
    #dist.layout<[dp * fsdp, _, _] sum [tp]>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"AxesAttr">:$dims, "AxesAttr":$pending,
                        "::kerf::Reduction":$reduction);
}

def Dist_SeedAttr : Dist_Attr<"Seed", "seed"> {
  let summary = "What chose a tensor's layout, before propagation";
  let description = [{
    The kind is `layout_map`, `constraint`, `axis`, `data_parallelism`, `tp_solver`, `backend`,
    `earlier_compile`, `sharding` (Shardy's) or `other`. The name is the map's key, the axis, or the words for `other`.
    `with_fsdp` says that FSDP then split the weight further, to store it.

    ```mlir
    #dist.seed<layout_map ".*weight">
    #dist.seed<tp_solver with_fsdp>
    ```
  }];
  let parameters = (ins "::kerf::SeedKind":$kind, StringRefParameter<>:$name, "bool":$withFsdp);
  let builders = [
    AttrBuilder<(ins "::kerf::SeedKind":$kind, CArg<"::llvm::StringRef", "{}">:$name), [{
      return $_get($_ctxt, kind, name, false);
    }]>
  ];
}

#endif // DIST_BASE_TD
