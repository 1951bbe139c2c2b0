// A model that is already MLIR, as text or as bytecode.

#include "Foreign.h"
#include "Formats.h"
#include "MlirBytecode.h"
#include "MlirWeights.h"
#include "Syntax/Encodings.h"
#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Upgrade.h"
#include "kerf/Import/Limits.h"
#include "kerf/Passes/NewerText.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

namespace kerf {

using llvm::formatv;

/// MLIR's parser recurses on every bracket, and would overflow the stack.
static bool isNestedTooDeeply(StringRef text) {
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.substr(at);
    if (rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest.starts_with("->") || rest.starts_with(">=") || rest.starts_with("<=")) {
      ++at;
    } else if (rest[0] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        if (text[at] == '\\')
          ++at;
    } else if (StringRef("([{<").contains(rest[0])) {
      if (++depth > limits::nesting)
        return true;
    } else if (StringRef(")]}>").contains(rest[0]) && depth > 0) {
      --depth;
    }
  }
  return false;
}

/// Counts the lines that define a value, to refuse most files with too many ops before parsing.
static int64_t countDefinitions(StringRef text) {
  int64_t count = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    auto [name, rest] = line.ltrim().split(' ');
    if (name.starts_with('%') && rest.starts_with('='))
      ++count;
  }
  return count;
}

static Status checkText(const std::string &path, StringRef text) {
  if (isNestedTooDeeply(text))
    return Error{formatv("{0}: brackets are nested more than {1} deep", path, limits::nesting)};
  if (countDefinitions(text) > limits::ops)
    return Error{formatv("{0}: the file has more than the limit of {1} ops", path, limits::ops)};
  return {};
}

/// "FILE:LINE:COLUMN: message"
static std::string describe(Location location, const std::string &message,
                            const std::string &path) {
  std::string where = path;
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    where =
        formatv("{0}:{1}:{2}", place.getFilename().getValue(), place.getLine(), place.getColumn());
  StringRef module = scopeLabelAt(location);
  return where + ": " + (module.empty() ? "" : "in " + quote(module) + ": ") + message;
}

static std::string describe(const Diagnostic &diagnostic, const std::string &path) {
  return describe(diagnostic.getLocation(), diagnostic.str(), path);
}

/// Runs `work`, and gives the first error that it reports.
static Status catchErrors(const std::string &path, MLIRContext &context,
                          function_ref<LogicalResult()> work) {
  Error error{path + ": the file is not valid MLIR"};
  bool reported = false;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return failure();
    if (!std::exchange(reported, true)) {
      error = toError(diagnostic);
      error.message = describe(diagnostic, path);
      // MLIR's own message names a flag that only kerf-opt has.
      if (const size_t at = error.message.find(". If this is intended, please");
          at != std::string::npos)
        error = {error.message.substr(0, at), "load its dialect with --dialect-plugin"};
      // A note may be about another place.
      if (auto notes = diagnostic.getNotes();
          !notes.empty() && notes.begin()->getLocation() != diagnostic.getLocation())
        error.remedy = describe(*notes.begin(), path);
    }
    return success();
  });
  return succeeded(work()) ? Status() : error;
}

static Result<OwningOpRef<ModuleOp>> parse(const std::string &path, StringRef text,
                                           MLIRContext &context) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(adaptNewerText(copyForParser(text, path)), SMLoc());
  OwningOpRef<ModuleOp> module;
  KERF_TRY(catchErrors(path, context, [&] {
    module = parseSourceFile<ModuleOp>(sources, ParserConfig(&context));
    return success(static_cast<bool>(module));
  }));
  return module;
}

static Status checkType(Value value, const std::string &path) {
  auto refuse = [&](const std::string &problem, std::string remedy = {}) {
    return Error{describe(value.getLoc(), formatv("{0} {1}", value.getType(), problem), path),
                 std::move(remedy)};
  };
  auto tensor = dyn_cast<TensorType>(value.getType());
  if (!tensor) {
    if (isa<BaseMemRefType>(value.getType()))
      return refuse("is not a tensor", "give kerf the model before it is bufferized");
    if (isa<BlockArgument>(value))
      return refuse("is not a tensor", "pass a scalar as a tensor of rank 0");
    return {};
  }
  double elements = 1;
  for (int64_t size : tensor.hasStaticShape() ? tensor.getShape() : ArrayRef<int64_t>())
    elements *= static_cast<double>(size);
  if (!tensor.hasStaticShape() || elements == 0)
    return refuse("does not have fixed, positive sizes");
  if (tensor.getRank() > limits::rank || elements > limits::elements)
    return refuse(formatv("is past the limits of {0} dimensions and 2^{1} elements", limits::rank,
                          llvm::Log2_64(limits::elements)));
  return {};
}

static Status checkLimits(func::FuncOp main, const std::string &path) {
  int64_t count = 0;
  SmallVector<Value> values(main.getArguments());
  main.walk([&](Operation *op) {
    ++count;
    llvm::append_range(values, op->getResults());
  });
  if (count > limits::ops)
    return Error{formatv("{0}: @main has more than the limit of {1} ops", path, limits::ops)};
  for (Value value : values)
    KERF_TRY(checkType(value, path));
  return {};
}

static ForeignOptions toForeignOptions(const ImportOptions &options) {
  ForeignOptions foreign{options.entry, options.parameters, options.batchSize.value_or(0),
                         options.seqLen.value_or(0)};
  for (const auto &[name, shape] : options.inputShapes)
    foreign.shapes.push_back(name + "=" + formatShape(shape));
  return foreign;
}

bool looksLikeMlir(std::string_view contents) {
  StringRef text = contents;
  if (isBytecode(llvm::MemoryBufferRef(text, "")))
    return true;
  text.consume_front("\xEF\xBB\xBF");
  for (text = text.ltrim(); text.starts_with("//");)
    text = text.split('\n').second.ltrim();
  const StringRef openings[] = {"module ",    "module{", "\"builtin.module\"",
                                "func.func ", "#loc",    "#map"};
  return llvm::any_of(openings, [&](StringRef opening) { return text.starts_with(opening); });
}

Result<OwningOpRef<ModuleOp>> importMlir(const std::string &path, std::string_view contents,
                                         MLIRContext &context, const ImportOptions &options) {
  StringRef text = contents;
  text.consume_front("\xEF\xBB\xBF");
  KERF_LET(weights, MlirWeights::find(path, text, context, options));
  text = weights.graph();
  if (std::optional<Error> refusal = foreign::refuseOtherEncodings(path, text))
    return *refusal;
  KERF_TRY(isBytecode(llvm::MemoryBufferRef(text, path)) ? checkBytecode(path, text, context)
                                                         : checkText(path, text));

  // Attributes such as kerf.input are verified only if their dialect is loaded.
  context.loadDialect<KerfDialect, func::FuncDialect>();
  KERF_LET(module, parse(path, text, context));
  KERF_TRY(weights.announce(*module, options));
  PassManager passes(&context);
  passes.enableVerifier(false);
  addForeignConversion(passes, toForeignOptions(options));
  KERF_TRY(catchErrors(path, context, [&] { return passes.run(*module); }));
  auto main = module->lookupSymbol<func::FuncOp>("main");
  if (!main || main.isExternal())
    return Error{path + ": there is no function with a body to compile"};
  KERF_TRY(checkLimits(main, path));
  weights.attach(*module);
  upgradeModule(*module);
  recordScopes(*module);
  return std::move(module);
}

} // namespace kerf
