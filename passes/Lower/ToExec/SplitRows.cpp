#include "SplitRows.h"

#include "KernelLibrary.h"

#include "kerf/Dialect/KernelAnalysis.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kerf {
namespace {

/// A GPU gives a block to each row of adjacent elements, or to each 32 rows that lie side by side.
struct Limits {
  int64_t mostRows, pieceLength;
};
constexpr Limits ofAdjacentRows = {128, 8192}, ofStridedRows = {16384, 256};
/// Below these, the second launch costs more than it saves.
constexpr int64_t leastPoints = 1 << 20, leastPieces = 8;

/// A piece of a row is `length` indices of `dim`, and all of the later dimensions.
struct Cut {
  int64_t firstRowDim, dim, length;
  SmallVector<int64_t> counts; ///< Of the pieces, along each dimension of the row up to `dim`.
};

std::optional<Cut> chooseCut(exec::KernelOp kernel, const exec::KernelAnalysis &analysis) {
  ArrayRef<int64_t> space = kernel.getSpace();
  Cut cut = {std::ssize(space) - kernel.getRow(), std::ssize(space) - 1};
  const Limits limits = analysis.hasStridedRows() ? ofStridedRows : ofAdjacentRows;
  if (llvm::product_of(space.take_front(cut.firstRowDim)) > limits.mostRows)
    return std::nullopt;
  int64_t wanted = limits.pieceLength;
  while (cut.dim > cut.firstRowDim && space[cut.dim] <= wanted)
    wanted /= space[cut.dim--];
  // The least divisor that is long enough.
  cut.length = std::min(wanted, space[cut.dim]);
  while (cut.length < 4 * wanted && space[cut.dim] % cut.length != 0)
    ++cut.length;
  if (space[cut.dim] % cut.length != 0)
    cut.length = space[cut.dim];
  llvm::append_range(cut.counts, space.slice(cut.firstRowDim, cut.dim - cut.firstRowDim));
  cut.counts.push_back(space[cut.dim] / cut.length);
  return llvm::product_of(cut.counts) >= leastPieces ? std::optional(cut) : std::nullopt;
}

class Splitter {
public:
  Splitter(exec::KernelOp kernel, const exec::KernelAnalysis &analysis, const Cut &cut)
      : kernel(kernel), analysis(analysis), cut(cut),
        rowSizes(kernel.getSpace().take_front(cut.firstRowDim)) {}

  /// Its space is the pieces, the rows, and then a piece.
  OwningOpRef<exec::KernelOp> buildPieces() {
    auto arrange = [&](ArrayRef<int64_t> values, int64_t forPieces, int64_t inPiece) {
      SmallVector<int64_t> arranged(values.slice(cut.firstRowDim, cut.dim - cut.firstRowDim));
      arranged.push_back(forPieces);
      llvm::append_range(arranged, values.take_front(cut.firstRowDim));
      arranged.push_back(inPiece);
      llvm::append_range(arranged, values.drop_front(cut.dim + 1));
      return arranged;
    };
    const SmallVector<int64_t> space = arrange(kernel.getSpace(), cut.counts.back(), cut.length);
    const int64_t outer = cut.counts.size();
    auto placeOf = [&](int64_t dim) {
      return dim < cut.firstRowDim ? outer + dim : dim < cut.dim ? dim - cut.firstRowDim : dim + 1;
    };
    SmallVector<int64_t> partialStrides =
        mlir::computeStrides(ArrayRef(space).take_front(outer + cut.firstRowDim));
    partialStrides.resize(space.size());

    return rewrite(
        space, kernel.getSpace().size() - cut.dim, /*keepsPoints=*/true,
        [&](OpBuilder &b, Operation *op) {
          auto restride = [&](auto access) {
            const int64_t stride = access.getStrides()[cut.dim];
            access.setStrides(arrange(access.getStrides(), stride * cut.length, stride));
          };
          TypeSwitch<Operation *>(op)
              .Case<exec::LoadOp, exec::StoreOp>(restride)
              .Case([&](exec::WithinOp within) { within.setDim(placeOf(within.getDim())); })
              .Case([&](exec::IndexOp index) {
                const bool isCut = index.getDim() == cut.dim;
                index.setDim(placeOf(index.getDim()));
                if (!isCut)
                  return;
                const Location at = op->getLoc();
                Value piece = exec::IndexOp::create(b, at, b.getI64Type(), outer - 1);
                Value length = arith::ConstantIntOp::create(b, at, cut.length, 64);
                auto whole = arith::AddIOp::create(
                    b, at, arith::MulIOp::create(b, at, piece, length), index);
                index.getResult().replaceAllUsesExcept(whole, whole);
              })
              .Case([&](exec::ReduceOp reduce) {
                exec::StoreOp::create(b, op->getLoc(), reduce, addPartials(reduce), partialStrides,
                                      Value());
              });
        });
  }

  /// Its space is the rows, and then the pieces.
  OwningOpRef<exec::KernelOp> buildTotals() {
    auto withLast = [&](ArrayRef<int64_t> values, int64_t last) {
      SmallVector<int64_t> result(values.take_front(cut.firstRowDim));
      result.push_back(last);
      return result;
    };
    return rewrite(withLast(rowSizes, llvm::product_of(cut.counts)), 1, /*keepsPoints=*/false,
                   [&](OpBuilder &b, Operation *op) {
                     TypeSwitch<Operation *>(op)
                         .Case<exec::LoadOp, exec::StoreOp>([&](auto access) {
                           access.setStrides(withLast(access.getStrides(), 0));
                         })
                         .Case([&](exec::ReduceOp reduce) {
                           b.setInsertionPoint(reduce);
                           reduce.getInputMutable().assign(exec::LoadOp::create(
                               b, op->getLoc(), reduce.getType(), addPartials(reduce),
                               withLast(mlir::computeStrides(rowSizes), llvm::product_of(rowSizes)),
                               0, Value(), 1, Value()));
                         });
                   });
  }

private:
  Value addPartials(exec::ReduceOp reduce) const {
    const int64_t count = llvm::product_of(rowSizes) * llvm::product_of(cut.counts);
    return reduce->getBlock()->addArgument(MemRefType::get(count, reduce.getType()),
                                           reduce.getLoc());
  }

  /// A copy that has the stores of single points, or else those of whole rows. `change` gets each
  /// op, and a builder that inserts after it.
  OwningOpRef<exec::KernelOp> rewrite(ArrayRef<int64_t> space, int64_t row, bool keepsPoints,
                                      function_ref<void(OpBuilder &, Operation *)> change) {
    OwningOpRef<exec::KernelOp> copy = kernel.clone();
    copy->setSpace(space);
    copy->setRow(row);
    OpBuilder builder(kernel.getContext());
    for (auto [original, op] : llvm::zip_equal(
             *kernel.getBody(), llvm::to_vector(llvm::make_pointer_range(*copy->getBody())))) {
      builder.setInsertionPointAfter(op);
      if (isa<exec::StoreOp>(op) && analysis.variesInRow(&original) != keepsPoints)
        op->erase();
      else
        change(builder, op);
    }
    eraseDeadOps(*copy);
    return copy;
  }

  exec::KernelOp kernel;
  const exec::KernelAnalysis &analysis;
  const Cut &cut;
  ArrayRef<int64_t> rowSizes;
};

} // namespace

std::optional<SplitKernel> splitRows(exec::KernelOp kernel) {
  if (llvm::product_of(kernel.getSpace()) < leastPoints || kernel.getOps<exec::ReduceOp>().empty())
    return std::nullopt;
  const exec::KernelAnalysis analysis(kernel);
  const std::optional<Cut> cut = chooseCut(kernel, analysis);
  auto forbids = [&](Operation &op) {
    auto within = dyn_cast<exec::WithinOp>(op);
    return (analysis.phase(&op) > 0 && (analysis.variesInRow(&op) || isa<exec::ReduceOp>(op))) ||
           (within && within.getDim() == cut->dim);
  };
  if (!cut || llvm::any_of(*kernel.getBody(), forbids))
    return std::nullopt;
  Splitter splitter(kernel, analysis, *cut);
  return SplitKernel{splitter.buildPieces(), splitter.buildTotals()};
}

} // namespace kerf
