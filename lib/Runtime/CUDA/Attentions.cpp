#include "Attentions.h"

#include "LibraryKernels.h"
#ifdef KERF_HAS_CUDNN
#include "CudnnAttention.h"
#endif

#include "kerf/Support/Wording.h"

#include <cstdio>
#include <cstdlib>

namespace kerf::cuda {

/// The attentions and gradients in 16 bits.
static std::vector<const rt::Instruction *> candidatesIn(const rt::Program &part) {
  std::vector<const rt::Instruction *> candidates;
  for (const rt::Instruction &instruction : part.step) {
    const auto *grad = std::get_if<rt::AttentionGrad>(&instruction.operation);
    const auto *op = grad ? &grad->forward : std::get_if<rt::Attention>(&instruction.operation);
    if (op && rt::byteWidth(op->dtype) == 2)
      candidates.push_back(&instruction);
  }
  return candidates;
}

static std::string describe(const rt::Instruction &instruction) {
  const bool isGrad = std::holds_alternative<rt::AttentionGrad>(instruction.operation);
  return (isGrad ? "attention's gradient" : "attention") +
         (instruction.source.empty() ? "" : " in " + quote(instruction.source));
}

static void warn(const std::string &subject, const Error &reason) {
  std::fprintf(stderr,
               "warning: %s runs on the slower portable kernel, not on cuDNN: %s\n"
               "note: %sset KERF_CUDNN=off to choose that kernel without this warning\n",
               subject.c_str(), reason.message.c_str(),
               reason.remedy.empty() ? "" : (reason.remedy + ", or ").c_str());
}

std::optional<Attentions::Refusal> Attentions::takeWhatFits() {
  std::optional<Refusal> first;
  for (const rt::Instruction *instruction : candidatesIn(program.partOf(rank))) {
    if (!library)
      return Refusal{"all attention",
                     {"the program was built without it",
                      "install cuDNN 9.16 or later, set CUDNN_ROOT to its folder and build again"}};
    const Status status = library->take(*instruction);
    if (status.ok()) {
      fused.insert(instruction);
    } else if (library->isDistrusted()) {
      fused.clear();
      return Refusal{"all attention", status.error()};
    } else if (!first) {
      first = {describe(*instruction), status.error()};
    }
  }
  return first;
}

/// Gives up what another rank has left. Returns whether any two ranks differed.
Result<bool> Attentions::agree(Collectives &collectives) {
  std::vector<const rt::Instruction *> all;
  std::set<const rt::Program *> parts;
  size_t firstOwn = 0, endOwn = 0;
  for (int64_t other = 0; other < program.numRanks(); ++other) {
    const rt::Program &part = program.partOf(other);
    if (!parts.insert(&part).second)
      continue;
    const std::vector<const rt::Instruction *> candidates = candidatesIn(part);
    if (&part == &program.partOf(rank))
      firstOwn = all.size(), endOwn = all.size() + candidates.size();
    all.insert(all.end(), candidates.begin(), candidates.end());
  }

  struct Votes {
    bool taken = false, left = false;
  };
  std::vector<Votes> votes(all.size());
  for (size_t i = firstOwn; i < endOwn; ++i)
    votes[i] = {fused.contains(all[i]), !fused.contains(all[i])};
  KERF_TRY(collectives.takeLargest(std::as_writable_bytes(std::span(votes)),
                                   "the ranks' choice of attention kernels"));
  bool differed = false;
  for (size_t i = firstOwn; i < endOwn; ++i)
    if (votes[i].taken && votes[i].left) {
      fused.erase(all[i]);
      differed = true;
    }
  return differed;
}

Status Attentions::prepare(cudaStream_t given, Collectives &collectives, bool warns) {
  stream = given;
  const char *variable = std::getenv("KERF_CUDNN");
  const std::string mode = variable && *variable ? variable : "on";
  if (mode != "on" && mode != "off" && mode != "nondeterministic")
    return Error{"KERF_CUDNN cannot be " + quote(mode),
                 "set it to 'on', 'off' or 'nondeterministic'"};
  std::optional<Refusal> refusal;
  if (mode != "off") {
#ifdef KERF_HAS_CUDNN
    library = std::make_unique<CudnnAttention>(stream, mode == "nondeterministic");
#endif
    refusal = takeWhatFits();
  }

  const size_t taken = fused.size();
  KERF_LET(differed, agree(collectives));
  if (fused.size() < taken && warns)
    warn("attention", {"another rank does without it, and replicas must run the same kernels"});
  if (refusal && differed)
    warn("on rank " + std::to_string(rank) + ", " + refusal->subject, refusal->reason);
  else if (refusal && warns)
    warn(refusal->subject, refusal->reason);
  return fused.empty() ? Status() : library->allocateWorkspace(fused);
}

Status Attentions::run(const rt::Instruction &instruction, char *arena) {
  if (fused.contains(&instruction)) {
    const Status status = library->run(instruction, arena);
    if (status.ok())
      return {};
    // The other ranks may not have met this, and cannot be told in the middle of a step.
    if (program.numRanks() > 1)
      return Error{status.error().message, "set KERF_CUDNN=off to do without cuDNN"};
    warn("from " + describe(instruction) + " on, all attention", status.error());
    fused.clear();
  }
  if (const auto *grad = std::get_if<rt::AttentionGrad>(&instruction.operation))
    return runAttentionGrad(*grad, arena, stream);
  return runAttention(std::get<rt::Attention>(instruction.operation), arena, stream);
}

} // namespace kerf::cuda
