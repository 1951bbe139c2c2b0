#include "Variable.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

#include <cmath>

namespace kerf::pt2 {

using nn::Tensor;

/// The values of `part`, whose gradient goes to `base` as if nothing had been written.
static Tensor writeUnseen(const Tensor &base, const Tensor &part) {
  Tensor constant = detach(base);
  if (constant.value() == base.value())
    return detach(part);
  Tensor isFinite = nn::apply(Function::Abs, {constant}) < HUGE_VAL;
  return detach(part) + where(isFinite, base - constant, 0);
}

View View::detached() { return {nn::detach, writeUnseen}; }

View View::untracked() {
  return {[](const Tensor &base) { return base; }, writeUnseen};
}

View View::reshaped(nn::Shape shape) {
  return {[shape = std::move(shape)](const Tensor &base) { return reshape(base, shape); },
          [](const Tensor &base, const Tensor &part) { return reshape(part, base.shape()); }};
}

View View::permuted(nn::Shape order) {
  auto write = [order](const Tensor &base, const Tensor &part) {
    // The view was read before it could be written, so `order` is a permutation.
    nn::Shape inverse(order.size());
    for (auto [place, dim] : llvm::enumerate(order))
      inverse[dim < 0 ? dim + base.rank() : dim] = place;
    return permute(part, inverse);
  };
  return {[order = std::move(order)](const Tensor &base) { return permute(base, order); }, write};
}

View View::sliced(int64_t dim, int64_t start, int64_t count, int64_t step) {
  return {[=](const Tensor &base) { return slice(base, dim, start, count, step); },
          [=](const Tensor &base, const Tensor &part) {
            return replaceSlice(base, part, dim, start, step);
          }};
}

View View::selected(int64_t dim, int64_t index) {
  return {[=](const Tensor &base) { return unflatten(slice(base, dim, index, 1), dim, {}); },
          [=](const Tensor &base, const Tensor &part) {
            return replaceSlice(base, unsqueeze(part, dim), dim, index);
          }};
}

Variable::Variable(Variable &base, View view)
    : value(view.read(base.read())), owner(base.owner), base(&base), view(std::move(view)),
      version(owner->version) {}

Tensor Variable::read() {
  // Chains of views can be as long as the graph, so this does not recurse.
  SmallVector<Variable *> stale;
  for (Variable *link = this; link->version != owner->version; link = link->base)
    stale.push_back(link);
  for (Variable *link : llvm::reverse(stale)) {
    link->value = link->view.read(link->base->value);
    link->version = owner->version;
  }
  return value;
}

void Variable::stateType() {
  if (read())
    value = nn::convertAsStated(value, value.element());
}

void Variable::write(const Tensor &contents) {
  if (!read() || !contents)
    return;
  if (owner->isFrozen) {
    contents.builder().fail("it changes a stored tensor that shares its bytes with another",
                            "clone() the tensor first");
    return;
  }
  value = contents;
  version = ++owner->version;
  for (Variable *link = this; link->base; link = link->base) {
    link->base->version = version;
    if (link->view.write)
      link->base->value = link->view.write(link->base->value, link->value);
    else
      contents.builder().fail("it writes through a view whose elements may overlap",
                              "clone() the view first");
    if (contents.builder().failed())
      return;
  }
}

} // namespace kerf::pt2
