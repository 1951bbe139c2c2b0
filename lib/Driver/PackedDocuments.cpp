#include "PackedDocuments.h"

#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Formatting.h"

namespace kerf::driver {

/// Whether integers that come from `positions` reach a key range, or a mask of pairs of positions.
/// Floats do not count, since every layer has some from the embedding of the positions.
static bool limitsAttention(Value positions) {
  const ArrayRef<int64_t> shape = shapeOf(positions);
  const int64_t length = shape.empty() ? 1 : shape.back();
  SetVector<Value> reached;
  reached.insert(positions);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    if (elementTypeOf(value).isInteger(1) &&
        llvm::count(shapeOf(value), length) > llvm::count(shape, length))
      return true;
    for (Operation *user : value.getUsers()) {
      if (isa<AttentionOp>(user))
        return true;
      for (Value result : user->getResults())
        if (elementTypeOf(result).isInteger())
          reached.insert(result);
    }
  }
  return false;
}

Status checkDocumentsAreApart(Job &job) {
  if (!job.options.import.packed)
    return {};
  const char *cause = "the model takes no 'position_ids'";
  for (NamedTensor tensor : NamedTensor::all(job.model())) {
    if (!tensor.isInput() || tensor.name() != "position_ids")
      continue;
    if (limitsAttention(tensor.value()))
      return {};
    cause = "no mask of the model depends on 'position_ids'";
  }
  return Error{std::string(job.options.run.train.eosToken ? "--eos-token" : "--packed") +
                   " keeps documents apart by their positions, but " + cause,
               "export it with that input, with use_cache=False and with no attention_mask, or "
               "give its Hugging Face directory"};
}

Status notePackedDocuments(Job &job, const std::string &inputs) {
  const auto &shapes = job.options.import.inputShapes;
  if (!job.printsWarnings || job.options.run.isRemote() ||
      !job.module()->hasAttr(attr::conventions) || !shapes.contains("position_ids"))
    return {};
  KERF_LET(file, job.sampleInputs());
  KERF_LET(restarts, rt::positionsRestart(file));
  if (!restarts)
    return {};
  const bool hasMask = shapes.contains("attention_mask");
  const StringRef architecture = architectureThatIgnoresPacking(job.module());
  if (hasMask || !architecture.empty())
    llvm::errs() << "note: the 'position_ids' of " << quote(inputs)
                 << " restart within a row, so kerf takes the parts for packed documents, which do "
                    "not see each other; transformers lets them "
                 << (hasMask ? "when there is an 'attention_mask'" : "in " + architecture.str())
                 << "\n";
  return {};
}

} // namespace kerf::driver
