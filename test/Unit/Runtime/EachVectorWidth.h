#ifndef KERF_TEST_UNIT_RUNTIME_EACHVECTORWIDTH_H
#define KERF_TEST_UNIT_RUNTIME_EACHVECTORWIDTH_H

#include "Vectors.h"

#include <gtest/gtest.h>

namespace kerf::rt {

/// Runs `body` as this processor would, and then as each narrower one.
void forEachVectorWidth(const auto &body) {
  const int widest = vectorLanes();
  for (; vectorLanes() >= 4; vectorLanes() /= 2) {
    SCOPED_TRACE(std::to_string(vectorLanes()) + " lanes");
    body();
  }
  vectorLanes() = widest;
}

} // namespace kerf::rt

#endif // KERF_TEST_UNIT_RUNTIME_EACHVECTORWIDTH_H
