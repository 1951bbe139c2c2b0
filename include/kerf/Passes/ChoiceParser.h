// Lets the option of a pass be any enum that has `choicesOf`, with the names and the errors of the
// flags.

#ifndef KERF_PASSES_CHOICEPARSER_H
#define KERF_PASSES_CHOICEPARSER_H

#include "kerf/Support/OptionField.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"

template <kerf::NamedEnum Enum>
class llvm::cl::parser<Enum> : public basic_parser<Enum> {
public:
  using basic_parser<Enum>::basic_parser;

  /// True after an error, as LLVM's parsers are.
  bool parse(Option &option, StringRef, StringRef text, Enum &value) {
    const kerf::Status status =
        kerf::choiceField(value).set({text.str(), ("option '" + option.ArgStr + "'").str()});
    if (!status.ok())
      errs() << status.error().str();
    return !status.ok();
  }

  static void print(raw_ostream &out, Enum value) { out << kerf::choiceName(value); }

  void printOptionDiff(const Option &option, Enum value, const OptionValue<Enum> &,
                       size_t width) const {
    this->printOptionName(option, width);
    outs() << "= " << kerf::choiceName(value) << "\n";
  }
};

#endif // KERF_PASSES_CHOICEPARSER_H
