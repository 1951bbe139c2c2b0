// Every option of the `kerf` command.

#ifndef KERF_DRIVER_OPTIONS_H
#define KERF_DRIVER_OPTIONS_H

#include "kerf/Backend/Compile.h"
#include "kerf/Import/Import.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Runtime/Run.h"
#include "kerf/Target/TargetKind.h"

namespace kerf::driver {

struct Options {
  std::string model;
  std::string config;
  std::vector<std::string> backendPlugins, dialectPlugins;
  ImportOptions import;
  CompileOptions compile;
  AxisRoles roles;
  rt::RunRequest run;
  TargetKind target = TargetKind::Cpu;
  bool emulate = false;
  std::string output;
  std::string report;
  bool json = false;
  bool trainedOnly = false;
  std::string html;
  std::vector<std::string> formats; ///< For an emitted project to read, besides its model's.

  std::string cluster = "h100";
  bool searches = false;
  std::optional<int64_t> devices, maxBytesSent, maxMemory;

  /// The config keys that were set, by a flag or a config, as a config would set them.
  OrderedJson given = OrderedJson::object();
};

/// The command's own rows, and those of the compiler, the importers and the runtime.
OptionTable optionRows(Options &options);

} // namespace kerf::driver

#endif // KERF_DRIVER_OPTIONS_H
