// What a model takes and gives, to refuse a wrong call before anything is compiled for it.

#ifndef KERF_LIB_EMBED_SIGNATURE_H
#define KERF_LIB_EMBED_SIGNATURE_H

#include "kerf/Embed/Runner.h"

namespace kerf::embed {

struct Signature {
  /// Fails unless `module` is a valid model.
  static Result<Signature> of(ModuleOp module);

  /// A Hugging Face model is built with a mask, positions or token types for a call that has them.
  void allowTokenInputs();
  /// Whether `other` has these inputs and outputs, and besides them only optional inputs.
  bool hasNamesOf(Signature other) const;

  /// Whether these are the inputs' names and ranks, with sizes that some model could have.
  Status checkForm(const Runner::Shapes &given) const;
  /// Whether the shapes, which have that form, are exactly these.
  Status checkSizes(const Runner::Shapes &given) const;
  /// The shapes of `given`, if they have that form and their types can be converted.
  Result<Runner::Shapes> shapesOf(const rt::TensorViews &given) const;

  std::vector<std::string> inputs, optionalInputs, outputs;
  Runner::Shapes shapes;
  std::map<std::string, rt::DType> dtypes;
};

} // namespace kerf::embed

#endif // KERF_LIB_EMBED_SIGNATURE_H
