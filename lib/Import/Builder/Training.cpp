#include "kerf/Import/Training.h"
#include "kerf/Support/ErrorCode.h"

#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Support/Formatting.h"

namespace kerf::nn {

/// On an op with a rate, until `settleDropout`: true for Drops::Always, and false for Never.
constexpr StringLiteral exportedAttr = "import.training_mode";

static void mark(Operation *op, Drops when) {
  if (when != Drops::InTraining)
    op->setDiscardableAttr(exportedAttr, BoolAttr::get(op->getContext(), when == Drops::Always));
}

static bool checkRate(const Tensor &x, double rate) {
  if (x && !(rate >= 0 && rate <= 1))
    x.fail("a dropout rate is from 0 to 1, not " + std::to_string(rate));
  return rate > 0 && rate <= 1 && x.isFloat() && !x.isEmpty();
}

Tensor dropout(const Tensor &x, double rate, Drops when) {
  if (!checkRate(x, rate))
    return x;
  return x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &b) -> Value {
    auto op = DropoutOp::create(b.builder, b.location, x.value(), b.builder.getF64FloatAttr(rate));
    mark(op, when);
    return op;
  });
}

Tensor withAttentionDropout(const Tensor &mixed, double rate, Drops when) {
  if (auto op = checkRate(mixed, rate) ? mixed.value().getDefiningOp<AttentionOp>() : nullptr) {
    op.setDropout(APFloat(rate));
    mark(op, when);
  }
  return mixed;
}

Tensor detach(const Tensor &x) {
  if (!x.isFloat() || x.isEmpty() || splatValue(x.value()) || x.value().getDefiningOp<DetachOp>())
    return x;
  return x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &b) -> Value {
    return DetachOp::create(b.builder, b.location, x.value().getType(), x.value());
  });
}

Tensor embedding(const Tensor &table, const Tensor &ids, std::optional<int64_t> paddingRow) {
  Tensor rows = embedding(table, ids);
  if (!paddingRow)
    return rows;
  int64_t row = *paddingRow < 0 ? *paddingRow + table.size(0) : *paddingRow;
  return where(unsqueeze(equal(ids, row), -1), detach(rows), rows);
}

/// In evaluation mode an export keeps the rates of `dropout`, unless it is decomposed, but gives
/// attention a rate of 0. A printed module has only the dropouts that were active.
static Status checkRatesAreKnown(ModuleOp module) {
  if (module->hasAttr(attr::conventions))
    return {};
  bool anyRate = false, anyInactive = false;
  AttentionOp withoutRate;
  module.walk([&](Operation *op) {
    auto attention = dyn_cast<AttentionOp>(op);
    auto exported = op->getAttrOfType<BoolAttr>(exportedAttr);
    anyRate |= isa<DropoutOp>(op) || (attention && attention.getDropout());
    anyInactive |= exported && !exported.getValue();
    if (attention && !attention.getDropout() && !withoutRate)
      withoutRate = attention;
  });
  const char *remedy = "export the model after model.train(), and leave the option out";
  if (!anyRate)
    return Error{"--dropout on needs the model's rates, but this file has none", remedy,
                 ErrorCode::NoDropoutRates};
  const StringRef path = scopeOf(withoutRate).path();
  if (anyInactive && withoutRate)
    return Error{"--dropout on needs the rate of the attention" +
                     (path.empty() ? "" : " in " + quote(path)) +
                     ", which an export in evaluation mode does not keep",
                 remedy, ErrorCode::NoDropoutRates};
  return {};
}

Status settleDropout(ModuleOp module, const ImportOptions &options) {
  if (options.train && options.dropout == true)
    KERF_TRY(checkRatesAreKnown(module));
  Status status;
  module.walk([&](Operation *op) {
    auto attention = dyn_cast<AttentionOp>(op);
    if (!isa<DropoutOp>(op) && !(attention && attention.getDropout()))
      return;
    auto exported = dyn_cast_or_null<BoolAttr>(op->removeDiscardableAttr(exportedAttr));
    bool drops = options.dropout.value_or(!exported || exported.getValue());
    if (drops && exported && !options.train && status.ok())
      status = Error{"dropout in " + quote(scopeOf(op).path()) +
                         " is active, because the model was exported in training mode",
                     "call model.eval() before torch.export.export"};
    if (drops)
      return;
    if (attention)
      return (void)attention.removeDropoutAttr();
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    op->erase();
  });
  return status;
}

} // namespace kerf::nn
