// The errors that some caller tells apart from the rest.

#ifndef KERF_SUPPORT_ERRORCODE_H
#define KERF_SUPPORT_ERRORCODE_H

namespace kerf {

enum class ErrorCode {
  Other,
  /// The model mixes the examples of its batch, so no plan with several microbatches compiles.
  MixesExamples,
  /// The model leaves a size of an input open, and nothing gave it.
  OpenInputSize,
  /// A weight that the model never reads may be tied to another, and nothing shows whether it is.
  UnsettledTie,

  // An option's value is at fault. A resumed run may have taken that from its checkpoint.
  WrongFreezePattern,
  WrongNoDecayPattern,
  NoDropoutRates,
  BatchSizeContradicted, ///< By the inputs, which makes the option needless.
  SeqLenContradicted,
  BatchSizeDoesNotFit, ///< The model or the data needs another.
  SeqLenDoesNotFit,
};

} // namespace kerf

#endif // KERF_SUPPORT_ERRORCODE_H
