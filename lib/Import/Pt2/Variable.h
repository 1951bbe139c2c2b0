// PyTorch's mutable, aliased tensors on top of immutable values.
//
// A variable either owns its elements or is a view of another variable. Writing to a view rebuilds
// each variable up to the owner, and every other view of that owner is rebuilt when it is next
// read.

#ifndef KERF_LIB_IMPORT_PT2_VARIABLE_H
#define KERF_LIB_IMPORT_PT2_VARIABLE_H

#include "kerf/Import/ModelBuilder.h"

#include <functional>

namespace kerf::pt2 {

/// How a view relates to its base.
struct View {
  std::function<nn::Tensor(const nn::Tensor &base)> read;
  /// The base with new contents in the view. Null if the view may repeat an element.
  std::function<nn::Tensor(const nn::Tensor &base, const nn::Tensor &part)> write = nullptr;

  /// Autograd sees neither what is read nor what is written.
  static View detached();
  /// The base itself, but autograd does not see what is written.
  static View untracked();
  static View reshaped(nn::Shape shape);
  static View permuted(nn::Shape order);
  static View sliced(int64_t dim, int64_t start, int64_t count, int64_t step = 1);
  /// Index `index` of `dim`, which is dropped.
  static View selected(int64_t dim, int64_t index);
};

class Variable {
public:
  explicit Variable(nn::Tensor value) : value(std::move(value)), owner(this) {}
  Variable(Variable &base, View view);
  Variable(const Variable &) = delete;
  Variable &operator=(const Variable &) = delete;

  nn::Tensor read();
  /// `contents` has this variable's shape and type. Failures are left in the builder.
  void write(const nn::Tensor &contents);
  bool wasWritten() const { return owner->version > 0; }
  /// Later reads see a cast to the type that the variable has. This is not a write.
  void stateType();
  /// Makes writing an error, for an owner whose bytes are also those of another owner.
  void freeze() { isFrozen = true; }

private:
  nn::Tensor value;
  Variable *owner;
  Variable *base = nullptr;
  View view;
  /// The number of writes to the owner that `value` reflects.
  int64_t version = 0;
  bool isFrozen = false;
};

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_VARIABLE_H
