#include "kerf/Passes/PipelineOptions.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Support/MLIR.h"

namespace kerf {

static StringRef withoutDashes(StringRef flag) { return flag.ltrim('-'); }

PipelineOptions::PipelineOptions(unsigned traits) {
  CompileOptions unused;
  for (const kerf::Option &row : optionRows(unused)) {
    if (row.has(kerf::Option::OfBackend) || (row.traits & traits) != traits)
      continue;
    if (row.isSwitch())
      switches.try_emplace(row.flag, *this, withoutDashes(row.flag), llvm::cl::desc(row.help));
    else
      values.try_emplace(row.flag, *this, withoutDashes(row.flag), llvm::cl::desc(row.help));
  }
}

template <typename PassOption>
static Status setGiven(const std::map<std::string, PassOption> &given, const OptionTable &table) {
  for (const auto &[flag, option] : given)
    if (option.hasValue())
      KERF_TRY(findFlag(table, flag)
                   ->field.set({option.getValue(), "option " + quote(withoutDashes(flag))}));
  return {};
}

template <typename PassOption>
static Status checkFitsJob(const std::map<std::string, PassOption> &given, const OptionTable &table,
                           bool trains) {
  for (const auto &[flag, option] : given)
    if (option.hasValue() && !trains && findFlag(table, flag)->scope == kerf::Option::Training)
      return Error{"option " + quote(withoutDashes(flag)) + " is for training",
                   "add the option 'train'"};
  return {};
}

FailureOr<CompileOptions>
PipelineOptions::parse(StringRef text, function_ref<LogicalResult(const Twine &)> report) {
  if (failed(parseFromString(text)))
    return failure();
  CompileOptions parsed;
  const OptionTable table = optionRows(parsed);
  for (const Status &status :
       {setGiven(switches, table), setGiven(values, table),
        checkFitsJob(switches, table, parsed.train), checkFitsJob(values, table, parsed.train)})
    if (!status.ok()) {
      const Error &error = status.error();
      return report(error.message + (error.remedy.empty() ? "" : "\nnote: " + error.remedy));
    }
  return parsed;
}

} // namespace kerf
