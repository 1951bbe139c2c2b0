// A decoder whose feed-forward layers are mixtures of experts.

#ifndef KERF_LIB_IMPORT_HUGGINGFACE_MIXTURE_H
#define KERF_LIB_IMPORT_HUGGINGFACE_MIXTURE_H

#include "Decoder.h"

#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"

namespace kerf::hf {

class MixtureDecoder : public Decoder {
public:
  /// `expertsKey` is the family's own spelling of `num_local_experts`.
  MixtureDecoder(Model &model, const Defaults &defaults, StringRef expertsKey, int64_t usualExperts,
                 int64_t usualChoices);

  /// With the auxiliary loss, if the config asks for it.
  Tensor logitsWithBalance(const Tensor &ids);

  /// Each token's experts, with their shares as the values. By default they are the largest of a
  /// softmax.
  virtual nn::Selection route(const Tensor &x);
  virtual Tensor runExperts(const Tensor &x, const nn::Selection &routes);
  Tensor feedForward(const Tensor &x, int64_t layer) override;

  /// Counts a layer's routes for the auxiliary loss. `scores` are before the softmax.
  void noteRoutes(const Tensor &scores, const Tensor &chosen);

  int64_t experts, choices, expertWidth = innerWidth;
  bool normalizesShares = true;

private:
  Tensor balanceLoss() const;

  double balanceWeight = 0;
  /// How the routers treated each token, [batch, positions, experts], summed over the layers.
  std::optional<Tensor> allOdds, allChoices;
};

} // namespace kerf::hf

#endif // KERF_LIB_IMPORT_HUGGINGFACE_MIXTURE_H
