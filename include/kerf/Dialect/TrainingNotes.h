// What an importer saw in a model's file that matters only in training, and that the ops do not
// show. It stays on the module, so that training its printed form is judged as training the file.

#ifndef KERF_DIALECT_TRAININGNOTES_H
#define KERF_DIALECT_TRAININGNOTES_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Support/Result.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace kerf {

/// Before a buffer's name, it names the output that the buffer holds in the next step.
constexpr const char *updatePrefix = "(update) ";

/// Whether a model's first output, of this type, is its own loss.
inline bool isOwnLoss(RankedTensorType first) {
  return first.getNumElements() == 1 && isa<FloatType>(first.getElementType());
}

/// The keys of `kerf.training`.
namespace note {
/// {cause, remedy}: why the model cannot be trained at all, and why only with its dropout off.
constexpr StringLiteral refusal = "refusal", dropoutRefusal = "dropout_refusal";
/// A unit: the file does not record whether the weights that nothing reads are tied to others.
constexpr StringLiteral tiesUnknown = "ties_unknown";
/// The names of weights that the file does not tell from buffers.
constexpr StringLiteral mayBeBuffers = "may_be_buffers";
/// A dictionary from each weight whose gradient passes through a custom autograd function to where
/// that is, as "model.py:12". An export has its forward ops, but not its backward.
constexpr StringLiteral customBackward = "custom_backward";
/// The names of the weights that are bf16 in the model itself, and not by --precision.
constexpr StringLiteral narrowWeights = "narrow_weights";
} // namespace note

/// Null if there is none.
inline Attribute findTrainingNote(ModuleOp module, StringRef key) {
  auto notes = module->getAttrOfType<DictionaryAttr>(attr::training);
  return notes ? notes.get(key) : nullptr;
}

/// A null value removes the note.
inline void setTrainingNote(ModuleOp module, StringRef key, Attribute value) {
  NamedAttrList notes(module->getAttrOfType<DictionaryAttr>(attr::training));
  value ? notes.set(key, value) : notes.erase(key);
  if (notes.empty())
    module->removeAttr(attr::training);
  else
    module->setAttr(attr::training, notes.getDictionary(module.getContext()));
}

/// Notes the error of a check that failed.
inline void noteRefusal(ModuleOp module, const Status &check, StringRef key = note::refusal) {
  if (check.ok())
    return;
  Builder b(module.getContext());
  setTrainingNote(module, key,
                  b.getDictionaryAttr({{"cause", b.getStringAttr(check.error().message)},
                                       {"remedy", b.getStringAttr(check.error().remedy)}}));
}

inline Status raiseNotedRefusal(ModuleOp module) {
  for (StringRef key : {note::refusal, note::dropoutRefusal})
    if (auto refusal = dyn_cast_or_null<DictionaryAttr>(findTrainingNote(module, key))) {
      auto cause = refusal.getAs<StringAttr>("cause"), remedy = refusal.getAs<StringAttr>("remedy");
      return Error{cause ? cause.str() : "the module is marked as one that cannot be trained",
                   remedy ? remedy.str() : ""};
    }
  return {};
}

} // namespace kerf

#endif // KERF_DIALECT_TRAININGNOTES_H
