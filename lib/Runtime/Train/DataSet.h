// The rows of safetensors files as a program's inputs.
//
// Whether the labels need a shift is judged once, from a sample of the rows, and then holds for
// every batch. All else that could make a batch unfit is also checked when that batch is read.

#ifndef KERF_RUNTIME_TRAIN_DATASET_H
#define KERF_RUNTIME_TRAIN_DATASET_H

#include "DataFiles.h"
#include "Examples.h"

#include <optional>

namespace kerf::rt {

class DataSet final : public Examples {
public:
  static Result<std::unique_ptr<Examples>> open(const TrainRequest &request, const Program &program,
                                                Purpose purpose);

  bool continues(const Position &saved) const override;

private:
  const Binding *findLead(Purpose purpose) const;
  Status chooseTensors(const Binding *lead);
  Status checkFilesAgree(const std::set<std::string> &judged, const std::string &lead,
                         bool allowCopiedLabels) const;
  Result<std::string> fingerprint() const;
  Result<Batch> adapt(TensorFile rows) const;
  Result<Batch> gather(std::span<const int64_t> indices) const override;

  const Program *program = nullptr;
  DataFiles data;
  std::set<std::string> used; ///< The tensors that bear on the program's inputs.
  bool shiftsLabels = false;
  std::optional<Batch> whole; ///< All the rows in their order, if they are one batch.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_DATASET_H
