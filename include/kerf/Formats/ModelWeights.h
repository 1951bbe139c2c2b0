// Finds the tensors that bindings ask for, also in another file than the model's own.

#ifndef KERF_FORMATS_MODELWEIGHTS_H
#define KERF_FORMATS_MODELWEIGHTS_H

#include <set>
#include <span>

#include "kerf/Formats/Binding.h"
#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

/// Refuses a tensor that is none of `names`, although the file has one of them that differs from it
/// only in the number of a layer.
Status checkNoLayerIsLeftOver(const std::set<std::string> &names, const TensorFile &file);

/// Checks `weights` against the model at the path `model`, which may be empty, and adds the
/// constants that it leaves to the model. A missing weight or persistent buffer is not made up.
Result<TensorFile> completeWeights(TensorFile weights, std::span<const Binding> bindings,
                                   const std::string &model);

/// The same for the file or folder at `weights`, which may be empty too. A program that
/// `trains` can start its weights at random, and so misses only buffers.
Result<TensorFile> openWeights(const std::string &weights, std::span<const Binding> bindings,
                               const std::string &model, bool trains = false);

/// Whether two tensors have one type, one shape and the same bytes.
Result<bool> areSameTensors(const StoredTensor &a, const StoredTensor &b);

/// Whether `tensor` has the binding's shape, and a type and values that it can take.
Status checkFits(const Binding &binding, const StoredTensor &tensor, const std::string &subject);

/// The tensor under any of the binding's names, if it fits.
Result<StoredTensor> findMatchingTensor(const TensorFile &file, const Binding &binding);

} // namespace kerf::rt

#endif // KERF_FORMATS_MODELWEIGHTS_H
