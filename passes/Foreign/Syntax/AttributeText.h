// Reads StableHLO's and Shardy's attributes from their printed text, which is the same whether the
// real dialects or kerf's stand-ins hold them.
//
// Each reader gives nothing for a null attribute, one of another kind, or one that is ill-formed.
// The strings that it gives live as long as the context.

#ifndef KERF_PASSES_FOREIGN_SYNTAX_ATTRIBUTETEXT_H
#define KERF_PASSES_FOREIGN_SYNTAX_ATTRIBUTETEXT_H

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Types.h"

#include <optional>

namespace kerf::foreign {

using Integers = llvm::SmallVector<int64_t, 4>;

/// "LT" for `#stablehlo<comparison_direction LT>`, and so for every enumeration.
std::optional<llvm::StringRef> readEnum(mlir::Attribute attribute);

/// The `name = value` pairs of an attribute such as `#stablehlo.gather<offset_dims = [1],
/// index_vector_dim = 2>`. StableHLO prints neither an empty list nor a zero.
struct Fields {
  struct Field {
    llvm::StringRef name;
    llvm::StringRef text;
    Integers integers;
  };
  llvm::SmallVector<Field, 4> fields;

  /// Empty if there is no such field.
  llvm::ArrayRef<int64_t> list(llvm::StringRef name) const;
  /// Zero if there is no such field.
  int64_t integer(llvm::StringRef name) const;
  /// The value as it is written, such as "bf16". Empty if there is no such field.
  llvm::StringRef text(llvm::StringRef name) const;
};

/// `kind` is "dot", "gather", "scatter", "channel_handle", "dot_algorithm" or the like.
std::optional<Fields> readFields(mlir::Attribute attribute, llvm::StringRef kind);

/// `#stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>`. Each of the three names every
/// dimension once, and they have one rank.
struct ConvolutionDimensions {
  int64_t inputBatch = 0, inputFeature = 0;
  Integers inputSpatial;
  int64_t kernelInputFeature = 0, kernelOutputFeature = 0;
  Integers kernelSpatial;
  int64_t outputBatch = 0, outputFeature = 0;
  Integers outputSpatial;
};
std::optional<ConvolutionDimensions> readConvolution(mlir::Attribute attribute);

/// `#sdy.mesh<["data"=2, "model"=4], device_ids=[...]>`
struct MeshText {
  llvm::SmallVector<std::pair<llvm::StringRef, int64_t>, 4> axes;
  Integers deviceIds;
};
std::optional<MeshText> readMesh(mlir::Attribute attribute);

/// `"model"`, or the sub-axis `"model":(2)4`, whose `preSize` is 2 and whose `size` is 4.
struct AxisText {
  llvm::StringRef name;
  int64_t preSize = 1;
  /// Zero for a whole axis.
  int64_t size = 0;
};
using AxesText = llvm::SmallVector<AxisText, 2>;

/// `#sdy.sharding<@mesh, [{"data"}, {"model", ?}p1], replicated={"x"}, unreduced={"y"}>`
struct ShardingText {
  struct Dimension {
    AxesText axes;
    bool isOpen = false;
    std::optional<int64_t> priority;
  };
  /// Empty if the mesh is written in place.
  llvm::StringRef meshName;
  std::optional<MeshText> mesh;
  llvm::SmallVector<Dimension, 4> dimensions;
  AxesText replicated, unreduced;
};
std::optional<ShardingText> readSharding(mlir::Attribute attribute);

/// `#sdy.sharding_per_value<[<@mesh, [{}]>, ...]>`
std::optional<llvm::SmallVector<ShardingText, 1>> readShardings(mlir::Attribute attribute);

/// `#sdy<manual_axes{"data"}>` or `#sdy<axis_ref_list{"data"}>`
std::optional<AxesText> readAxes(mlir::Attribute attribute);

/// Whether this is `!stablehlo.token`.
bool isToken(mlir::Type type);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_ATTRIBUTETEXT_H
