// One row describes an option to all that read or write it: flags, --help, configs, pass pipelines,
// the C API, checkpoints, the search and an emitted executable. A struct of options lists its rows
// in an overload of `optionRows`:
//
//   OptionTable optionRows(Brush &o) {
//     return {{"--width", "N", "Of a stroke (1)", countField(o.width, 1, 99)}};
//   }
//
// The rows refer to the fields of `o`, and must not outlive it. See docs/adding-an-option.md.

#ifndef KERF_SUPPORT_OPTION_H
#define KERF_SUPPORT_OPTION_H

#include "kerf/Support/OptionField.h"

namespace kerf {

struct Option {
  /// Who takes the option. The first two are also keys of a config.
  enum Scope {
    General,     ///< Every command that takes a model.
    Training,    ///< How to train: `kerf train`, and any command with --train.
    Profiling,   ///< Profiles and statistics: `run`, `train` and `profile`.
    OneRun,      ///< The commands that list it.
    OneForward,  ///< Likewise, and among emitted executables only a forward pass.
    OneTraining, ///< `kerf train`, the commands that list it, and an emitted training step.
  };
  enum Trait {
    /// It changes what is learnt. A checkpoint records it, a resumed run that is not given it takes
    /// it from there, and the single rank that `kerf check` compares with has it too.
    Recorded = 1 << 0,
    Searched = 1 << 1,     ///< --auto chooses it unless it is given, and prints what it chose.
    Repeats = 1 << 2,      ///< Its flag may be given several times.
    PreProcesses = 1 << 3, ///< kerf-preprocess reads it.
    OfBackend = 1 << 4,    ///< No pass reads it, so kerf-parallelize does not take it.
    Decodes = 1 << 5,      ///< It is for `kerf generate`, and for a program with --decode.
  };

  const char *flag;
  const char *placeholder; ///< For the value, in --help. Empty for a switch.
  const char *help;        ///< Ends with the default, in parentheses.
  OptionField field;
  Scope scope = General;
  unsigned traits = 0;
  OrderedJson defaultValue = {}; ///< Filled in by `optionTable`.

  /// "--layout-map" is "layout_map".
  std::string key() const;
  bool is(std::string_view name) const { return flag == name; }
  bool has(Trait trait) const { return traits & trait; }
  bool isSwitch() const { return !*placeholder; }
  bool isConfigKey() const { return scope == General || scope == Training; }
  bool isDefault() const { return field.get() == defaultValue; }
  /// The value as it would be typed after the flag, without rounding.
  std::string text() const;
};

using OptionTable = std::vector<Option>;

/// The rows of `options`, each with the value that it has in a new struct as its default.
template <typename Options>
OptionTable optionTable(Options &options) {
  Options fresh;
  const OptionTable defaults = optionRows(fresh);
  OptionTable table = optionRows(options);
  for (size_t row = 0; row < table.size(); ++row)
    table[row].defaultValue = defaults[row].field.get();
  return table;
}

OptionTable joinTables(std::initializer_list<OptionTable> tables);

/// Null if there is none.
const Option *findFlag(const OptionTable &table, std::string_view flag);
const Option *findKey(const OptionTable &table, std::string_view key);

/// Has `field.set` call `heard` after each value that it accepts.
void whenSet(OptionField &field, std::function<void(const OptionValue &)> heard);

} // namespace kerf

#endif // KERF_SUPPORT_OPTION_H
