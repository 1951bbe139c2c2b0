#include "Options.h"

#include "kerf/Plan/Cluster.h"
#include "kerf/Runtime/RunOptions.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace kerf::driver {

/// NaN if `text` is no size.
static double parseBytes(StringRef text) {
  const size_t digits = text.rtrim("BbiIkKmMgGtTpP").size();
  StringRef unit = text.drop_front(digits);
  double number = 0;
  if (text.take_front(digits).trim().getAsDouble(number, /*AllowInexact=*/true))
    return NAN;
  if (unit.empty() || unit == "B")
    return number;
  // "80G" and "80Gb" could each mean several things.
  const size_t power = StringRef("kmgtp").find_insensitive(unit.front());
  const std::string rest = unit.drop_front().str();
  const bool isLower = llvm::isLower(unit.front());
  const bool isDecimal = rest == "B" || (isLower && rest == "b");
  const bool isBinary = rest == "iB" || (isLower && rest == "ib");
  return power == StringRef::npos || !(isDecimal || isBinary)
             ? NAN
             : number * std::pow(isDecimal ? 1000 : 1024, power + 1);
}

/// A number of bytes, which may have a unit: "80GiB", "1.5 GB".
static OptionField bytesField(std::optional<int64_t> &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    const double bytes = value.json.is_number() ? value.json.get<double>()
                         : value.text()         ? parseBytes(*value.text())
                                                : NAN;
    if (!(bytes >= 0 && bytes < 0x1p62))
      return value.expected("a size such as 80GiB, 1.5GB or 4096");
    field = static_cast<int64_t>(bytes);
    return {};
  };
  return {set, [&field] { return field ? OrderedJson(*field) : OrderedJson(); }};
}

static const char *rolesHelp() {
  static const std::string help = [] {
    std::vector<std::string> usual;
    for (const RoleInfo &info : allRoles())
      if (!info.aliases.empty())
        usual.push_back(llvm::join(info.aliases, " and ") + " as " + info.name.str());
    return "The role that each axis acts as, of those that --mesh lists (" +
           llvm::join(usual, ", ") + "; otherwise the first of two as dp and the last as tp)";
  }();
  return help.c_str();
}

static OptionField rolesField(AxisRoles &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    field.clear();
    for (StringRef entry : splitAtCommas(value.text() ? *value.text() : "")) {
      auto [axis, role] = entry.split('=');
      if (role.empty() || !field.try_emplace(axis.trim().str(), role.trim()).second)
        return value.expected("one role for each axis, such as x=dp,y=tp");
    }
    return {};
  };
  return {set, [&field] { return OrderedJson(field); }};
}

static OptionField pathsField(std::vector<std::string> &field) {
  return {[&field](const OptionValue &value) { return pathField(field.emplace_back()).set(value); },
          [&field] { return OrderedJson(field); }};
}

static OptionTable ownRows(Options &o) {
  using enum Option::Scope;
  constexpr int64_t maxThreads = 1024;
  return {
      clusterOption(o.cluster),
      {"--auto", "",
       "Search for the mesh and the options with the fastest estimated step that fits. Axes and "
       "options that you give stay as they are",
       switchField(o.searches)},
      {"--devices", "N", "With --auto: how many to use", countField(o.devices, 1, Mesh::maxRanks)},
      {"--max-memory", "SIZE", "Fail if a rank needs more, such as 70GiB. --auto keeps below it",
       bytesField(o.maxMemory)},
      {"--max-bytes-sent", "SIZE", "Fail if a rank sends more in a step",
       bytesField(o.maxBytesSent)},
      {"--target", "NAME", "Where to run: cpu, with a thread for each rank, or cuda (cpu)",
       choiceField(o.target)},
      {"--emulate", "", "With --target cuda: run the emitted CUDA on the host, with no GPU",
       switchField(o.emulate)},
      {"--threads", "N", "CPU threads for each rank (the cores, shared out)",
       countField(o.run.threads, 1, maxThreads)},

      {"--config", "FILE",
       R"(JSON that sets options, such as {"mesh": {"tp": 2}, "precision": "bf16"}. Flags win)",
       pathField(o.config), OneRun},
      // Not a config key: opening a config must not run code.
      {"--backend-plugin", "FILE",
       "A shared library with more backends. May be given several times",
       pathsField(o.backendPlugins), OneRun, Option::Repeats},
      {"--dialect-plugin", "FILE",
       "An MLIR dialect plugin with ops that the model uses. May be given several times",
       pathsField(o.dialectPlugins), OneRun, Option::Repeats},
      {"-o", "PATH", "Where to write", pathField(o.output), OneRun},
      {"--roles", "AXIS=ROLE,...", rolesHelp(), rolesField(o.roles), OneRun},
      {"--with-formats", "LIST",
       "What else the program can read: pt2, onnx, mlir, checkpoint or nanotron (its model's)",
       listField(o.formats, "formats"), OneRun},
      {"--trained-only", "", "Write only what training has changed, such as an adapter",
       switchField(o.trainedOnly), OneRun},
      {"--json", "", "Print JSON in place of the tables", switchField(o.json), OneRun},
      {"--html", "FILE", "Also write the plan as a page with pictures", pathField(o.html), OneRun},
      {"--report", "FILE", "Where to write the plan and what the run measured, as JSON",
       pathField(o.report), OneRun},
  };
}

OptionTable optionRows(Options &options) {
  OptionTable table = joinTables({optionRows(options.compile), optionRows(options.import),
                                  ownRows(options), optionRows(options.run)});
  for (Option &option : table)
    if (option.isConfigKey())
      // A count is kept as a number. Any other value is kept as it was written, such as "70GiB".
      whenSet(option.field, [&options, key = option.key(), get = option.field.get,
                             isCount = StringRef(option.placeholder) == "N"](const auto &value) {
        options.given[key] = isCount ? get() : value.json;
      });
  return table;
}

} // namespace kerf::driver
