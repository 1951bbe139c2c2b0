// What a module that was built from a Hugging Face config says of how transformers would run it.

#ifndef KERF_DIALECT_CONVENTIONS_H
#define KERF_DIALECT_CONVENTIONS_H

#include "kerf/Dialect/Kerf.h"

#include "mlir/IR/BuiltinOps.h"

namespace kerf {

/// The name of a scalar output that training adds to the cross-entropy.
constexpr StringLiteral extraLossOutput = "(extra loss)";

/// A string among the module's conventions, or "".
inline StringRef conventionOf(ModuleOp module, StringRef field) {
  auto fields = module->getAttrOfType<DictionaryAttr>(attr::conventions);
  auto text = fields ? fields.getAs<StringAttr>(field) : nullptr;
  return text ? text.getValue() : "";
}

/// The key of the config that asks for such a term, or "". The term is over the whole batch.
inline StringRef extraLossKey(ModuleOp module) { return conventionOf(module, "extra_loss"); }

/// The architecture's name if transformers lets its packed documents see each other, or "".
inline StringRef architectureThatIgnoresPacking(ModuleOp module) {
  return conventionOf(module, "ignores_packing");
}

} // namespace kerf

#endif // KERF_DIALECT_CONVENTIONS_H
