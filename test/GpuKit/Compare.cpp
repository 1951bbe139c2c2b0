// compare-tensors ACTUAL EXPECTED TOLERANCE prints the largest relative distance between the
// tensors of two safetensors files, and fails if it is over the tolerance.

#include "kerf/Runtime/Compare.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

using namespace kerf;

static Result<double> compare(const char *actualPath, const char *expectedPath, double tolerance) {
  KERF_LET(actual, rt::TensorFile::open(actualPath));
  KERF_LET(expected, rt::TensorFile::open(expectedPath));
  KERF_LET(distances, rt::compareFiles(actual, expected));
  double largest = 0;
  for (const auto &[name, distance] : distances) {
    if (distance > tolerance)
      return Error{quote(name) + " is off by " + (std::ostringstream() << distance).str() +
                   " of its norm"};
    largest = std::max(largest, distance);
  }
  return largest;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    std::fputs("usage: compare-tensors ACTUAL EXPECTED TOLERANCE\n", stderr);
    return 2;
  }
  const Result<double> largest = compare(argv[1], argv[2], std::strtod(argv[3], nullptr));
  if (!largest.ok()) {
    std::fputs(largest.error().str().c_str(), stderr);
    return 1;
  }
  std::printf("distance %.1e\n", *largest);
  return 0;
}
