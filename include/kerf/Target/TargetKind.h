// The hardware that a program runs on.

#ifndef KERF_TARGET_TARGETKIND_H
#define KERF_TARGET_TARGETKIND_H

#include "kerf/Support/Choice.h"

namespace kerf {

enum class TargetKind { Cpu, Cuda };
inline ChoiceNames<TargetKind> choicesOf(TargetKind) {
  return {{TargetKind::Cpu, "cpu"}, {TargetKind::Cuda, "cuda"}};
}

} // namespace kerf

#endif // KERF_TARGET_TARGETKIND_H
