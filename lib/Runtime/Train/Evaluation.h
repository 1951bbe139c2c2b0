// The loss and the metrics over a whole file of held-out data.
//
// A scalar that has a count is a sum of one term for each example, over that count. So the last
// batch is filled up with copies of the last example, and a batch of nothing but that example shows
// how much to take off again. Any other scalar is averaged over the whole batches.

#ifndef KERF_RUNTIME_TRAIN_EVALUATION_H
#define KERF_RUNTIME_TRAIN_EVALUATION_H

#include "Examples.h"
#include "Progress.h"

namespace kerf::rt {

class Evaluation {
public:
  /// `program` must outlive the result.
  static Result<Evaluation> open(const Program &program, const TrainRequest &request,
                                 std::vector<std::string> &notes);

  /// Every rank calls it, between two steps. The last step's outputs and gradients are lost.
  Result<Evaluated> run(Device &device, int64_t rank, const TrainRequest &request,
                        int64_t step) const;

private:
  /// The examples from `first` on, with the last one in place of those past the end.
  Result<Batch> readFrom(int64_t first) const;

  const Program *program = nullptr, *entry = nullptr;
  size_t number = 0;
  std::unique_ptr<Examples> data;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_EVALUATION_H
