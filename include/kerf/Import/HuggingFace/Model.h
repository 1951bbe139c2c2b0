// What an architecture builds on: the config, the current module, and its parameters.

#ifndef KERF_IMPORT_HUGGINGFACE_MODEL_H
#define KERF_IMPORT_HUGGINGFACE_MODEL_H

#include "kerf/Formats/HuggingFace/Conventions.h"
#include "kerf/Import/HuggingFace/Config.h"
#include "kerf/Import/Import.h"

#include "llvm/ADT/StringMap.h"

namespace kerf::rt {
struct TensorFile;
} // namespace kerf::rt

namespace kerf::hf {

class Model {
public:
  /// `checkpoint` is null for a model without weights.
  Model(nn::ModelBuilder &builder, Config config, const rt::TensorFile *checkpoint,
        ImportOptions options = {});

  /// An input with an integer for each of `ids`, if the inputs file has one of this name.
  std::optional<nn::Tensor> tokenInput(StringRef name, const nn::Tensor &ids,
                                       bool mayBeOneRow = false);

  /// A parameter of the current module. If there is a checkpoint, it must be there.
  nn::Tensor parameter(StringRef name, ArrayRef<int64_t> shape);
  /// The same for a tensor that no gradient trains, which may have another type.
  nn::Tensor buffer(StringRef name, ArrayRef<int64_t> shape, Type type);
  /// Makes one parameter of two, given by full name before either is declared. A checkpoint needs
  /// only one. If it has both and they differ, they stay apart, as in transformers.
  void tie(StringRef first, StringRef second);
  /// What a parameter of the current module starts as if there is no checkpoint. Without this, a
  /// matrix is normal with the deviation in `conventions`, a gain is ones, and a bias is zeros.
  void startAs(rt::InitialValue value);
  /// Whether the checkpoint has tensors of this top-level module.
  bool stores(StringRef module) const;

  /// In training, adds the scalar that `term` builds to the loss. `key` of the config asks for it.
  /// Call this at most once.
  void addToLoss(StringRef key, function_ref<nn::Tensor()> term);
  /// Records that transformers lets packed documents see each other in this architecture. kerf
  /// keeps them apart, so a run that finds some says so, with the architecture's `name`.
  void noteThatPackingIsIgnored(StringRef name) { ignoresPacking = name; }
  /// Gives the finished module, whose first output is `logits`.
  Result<OwningOpRef<ModuleOp>> finish(const nn::Tensor &logits);

  nn::ModelBuilder &builder;
  const Config config;
  /// Of every parameter.
  const Type element;
  rt::Conventions conventions;

  bool decodes() const { return options.decode; }

private:
  friend class Module;
  std::string fullNameOf(StringRef name) const;
  void checkStored(const std::string &name, ArrayRef<int64_t> shape);

  const rt::TensorFile *checkpoint;
  const ImportOptions options;
  std::string path, extraLossKey, ignoresPacking;
  std::optional<nn::Tensor> extraLoss;
  llvm::StringMap<std::string> partners;
};

/// While it lives, ops and parameters belong to this child of the current module.
class Module {
public:
  Module(Model &model, const Twine &name);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

private:
  Model &model;
  size_t parentLength;
};

} // namespace kerf::hf

#endif // KERF_IMPORT_HUGGINGFACE_MODEL_H
