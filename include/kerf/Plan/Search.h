// Finds the mesh and the options with the fastest estimated step that fits.

#ifndef KERF_PLAN_SEARCH_H
#define KERF_PLAN_SEARCH_H

#include "kerf/Backend/Compile.h"
#include "kerf/Plan/Report.h"
#include "kerf/Support/Json.h"

#include <set>

namespace kerf {

struct SearchRequest {
  int64_t devices = 1;
  /// What every plan starts from. The mesh's axes stay as they are, and so do the microbatches, the
  /// schedule and the stages per rank if they are set.
  CompileOptions options;
  /// The config keys that the user set. A searched switch or enum among them stays as it is.
  std::set<std::string> given;
  Cluster cluster = Cluster::usual();
  /// For a rank's `MemoryReport::total`, if it must be less than the cluster allows.
  std::optional<int64_t> maxMemory;
  std::optional<int64_t> maxBytesSent;
  /// The most that compile at once. With 0, as many as the machine has cores and memory for.
  unsigned threads = 0;
};

/// Every plan that a search chooses among.
Result<std::vector<CompileOptions>> listPlans(ModuleOp model, const SearchRequest &request);

/// The winner's report, whose `search` has its options. `model` is as it was imported, and is left
/// so. `warn` hears the winner's warnings. The result does not depend on the machine or its load.
Result<Report> searchPlans(ModuleOp model, const SearchRequest &request,
                           const Compiler::WarningHandler &warn = {});

/// The options that a search chooses, as they would be typed.
std::string formatFlags(CompileOptions options);

/// Sets the keys of a config that a search chooses, and removes those that have their defaults.
void addSearchedOptions(CompileOptions options, OrderedJson &config);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_H
