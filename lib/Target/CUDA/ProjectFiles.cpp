#include "ProjectFiles.h"

#include "kerf/Runtime/AttentionChoice.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CUDA.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::cuda {

namespace {

struct Format {
  std::string_view name;
  bool isOptional;
  StringRef folder; ///< Under both lib/Formats and include/kerf/Formats.
  StringRef header, source, layout = "";
};

constexpr Format formatTable[] = {
    {rt::format::safetensors, false, "Tensors", "Safetensors.h", "safetensorsSource"},
    {rt::format::huggingFace, false, "HuggingFace", "HuggingFace/CheckpointFolder.h",
     "huggingFaceSource"},
    {rt::format::pt2, true, "Pt2", "Pt2/Pt2Archive.h", "pt2Source"},
    {rt::format::onnx, true, "Onnx", "Onnx/OnnxFile.h", "onnxSource"},
    {rt::format::mlir, true, "Mlir", "Mlir/MlirFile.h", "mlirSource"},
    {rt::format::checkpoint, true, "Checkpoint", "Checkpoint/SavedWeights.h", "checkpointSource"},
    {rt::format::nanotron, true, "Nanotron", "Nanotron/Layout.h", "nanotronSource",
     "nanotronLayout"}};

constexpr std::string_view linkedPath = "runtime/lib/Formats/Linked.cpp",
                           leftOutCallsPath = "runtime/lib/Runtime/CUDA/LeftOutCalls.cpp",
                           pluginLayoutPath = "runtime/lib/Formats/PluginLayout.cpp";

/// The GPU always has an `Attentions`, so that header and those that it includes stay.
bool isOnlyForAttention(StringRef path) {
  return (path.contains("/CUDA/Attention/") && !path.ends_with("/Attentions.h")) ||
         path.ends_with("/AttentionCalls.cpp") || path.ends_with("/AttentionChoice.cpp");
}

bool hasAttention(const rt::Program &program) {
  bool attends = false;
  rt::forEachInstruction(program, [&](const rt::Instruction &instruction) {
    attends |= rt::attention::problemOf(instruction).has_value();
  });
  return attends;
}

/// The struct of the call that `path` holds the kernels of, or nothing.
StringRef callOf(StringRef path) {
  return path.consume_front("runtime/lib/Runtime/CUDA/Calls/") && path.consume_back(".cu") ? path
                                                                                           : "";
}

/// The structs of the program's library calls.
std::set<std::string> callsOf(const rt::Program &program) {
  std::set<std::string> calls;
  auto add = [&]<typename Operation>(const Operation &) {
    if constexpr (rt::LibraryCall<Operation>)
      calls.insert(llvm::convertToCamelFromSnakeCase(Operation::name, /*capitalizeFirst=*/true));
  };
  rt::forEachInstruction(
      program, [&](const rt::Instruction &instruction) { std::visit(add, instruction.operation); });
  if (calls.contains("Scatter")) // It sorts its indices.
    calls.insert("Argsort");
  return calls;
}

/// What the project has besides the core of the runtime.
struct Needs {
  bool has(const Format &format) const {
    return !format.isOptional || formats.contains(std::string(format.name));
  }

  bool includes(StringRef path) const {
    if (path.contains("/Runtime/Train/") || path.contains("/Formats/Tokens/"))
      return trains;
    if (path.ends_with("/NoTraining.cpp"))
      return !trains;
    if (const StringRef call = callOf(path); !call.empty())
      return !calls || calls->contains(call.str());
    if (path.contains("/CUDA/Experts/") || path.ends_with("/ExpertSteps.h"))
      return !calls || calls->contains("Experts");
    const bool convolves = !calls || calls->contains("Convolution");
    if (path.contains("/CUDA/Convolution/") && !path.ends_with("/Convolutions.h"))
      return convolves;
    if (path.ends_with("/NoConvolution.cpp"))
      return !convolves;
    if (path.contains("/CUDA/CudnnDescriptors.") || path.contains("/CUDA/LibraryChoice."))
      return attends || convolves;
    if (isOnlyForAttention(path))
      return attends;
    if (path.ends_with("/NoAttention.cpp"))
      return !attends;
    return llvm::all_of(formatTable, [&](const Format &format) {
      return has(format) || !path.contains(("/Formats/" + format.folder + "/").str());
    });
  }

  std::set<std::string> formats;
  bool trains, attends;
  const rt::CheckpointLayout *pluginLayout;
  /// If absent, every call has its kernels.
  std::optional<std::set<std::string>> calls = std::nullopt;
};

/// The GPU can issue any call, so each that has no kernels here must still link.
std::string printLeftOutCalls(ArrayRef<std::string_view> leftOut) {
  std::string text = "// Written by kerf: the library calls that this project does not make.\n\n"
                     "#include \"Calls/LaunchCall.h\"\n\n#include \"kerf/Runtime/Calls.h\"\n";
  for (const std::string_view path : leftOut)
    if (const StringRef call = callOf(path); !call.empty())
      text += ("\ntemplate <>\ncudaError_t kerf::cuda::launchCall(const rt::" + call +
               " &, char *, cudaStream_t) {\n  return cudaErrorNotSupported;\n}\n")
                  .str();
  return text;
}

/// The project's version of lib/Formats/Linked.cpp.
std::string printLinked(const Needs &needs) {
  std::string text = "// Written by kerf: the formats that this project reads.\n\n";
  std::vector<std::string> sources, layouts;
  for (const Format &format : formatTable) {
    if (!needs.has(format))
      continue;
    text += llvm::formatv("#include \"kerf/Formats/{0}\"\n", format.header);
    sources.push_back(("&" + format.source + "()").str());
    if (!format.layout.empty())
      layouts.push_back(("&" + format.layout + "()").str());
  }
  if (needs.pluginLayout)
    layouts.emplace_back("kerfCheckpointLayout()");
  auto define = [&](StringRef type, const std::vector<std::string> &entries) {
    text += llvm::formatv(
        "\nstd::vector<const kerf::rt::{0} *> kerf::rt::linked{0}s() {{\n  return {{{1}};\n}\n",
        type, llvm::join(entries, ", "));
  };
  define("TensorSource", sources);
  if (needs.formats.contains(std::string(rt::format::checkpoint))) {
    text += "\n#include \"kerf/Formats/Checkpoint/CheckpointLayout.h\"\n";
    define("CheckpointLayout", layouts);
  }
  return text;
}

/// The build goes by this list, and so never by what else lies in the folder.
std::string printSourceList(const std::vector<EmbeddedFile> &files) {
  std::string text =
      "# Written by kerf: the part of its runtime that this project uses.\nset(sources";
  for (const EmbeddedFile &file : files)
    if (StringRef path = file.path;
        path.consume_front("runtime/") && (path.ends_with(".cpp") || path.ends_with(".cu")))
      text += ("\n  " + path).str();
  return text + ")\n";
}

Result<std::string> readSource(const rt::CheckpointLayout &layout) {
  const std::string subject = "the checkpoint layout " + quote(layout.name());
  if (layout.sourceFile().empty())
    return Error{subject + " has no source that a CUDA project could carry",
                 "train with --target cpu, or have the plugin's layout name its sourceFile"};
  const auto file = MappedFile::open(layout.sourceFile());
  if (!file.ok())
    return Error{"a CUDA project must carry the source of " + subject + ": " + file.error().message,
                 "install the plugin's source where its sourceFile says"};
  return std::string((*file)->bytes());
}

Result<ProjectFiles> filesFor(Needs needs) {
  if (needs.trains || needs.formats.contains(std::string(rt::format::nanotron)))
    needs.formats.emplace(rt::format::checkpoint);
  ProjectFiles files;
  for (const EmbeddedFile &file : projectFiles())
    if (needs.includes(file.path))
      files.carried.push_back(file);
    else
      files.leftOut.push_back(file.path);
  auto add = [&](std::string_view path, std::string text) {
    files.carried.push_back({path, files.texts->emplace_back(std::move(text))});
  };
  add(linkedPath, printLinked(needs));
  add(leftOutCallsPath, printLeftOutCalls(files.leftOut));
  if (needs.pluginLayout) {
    KERF_LET(source, readSource(*needs.pluginLayout));
    add(pluginLayoutPath, source);
  } else {
    files.leftOut.push_back(pluginLayoutPath);
  }
  add("runtime/Sources.cmake", printSourceList(files.carried));
  return files;
}

} // namespace

std::set<std::string> optionalFormats() {
  std::set<std::string> names;
  for (const Format &format : formatTable)
    if (format.isOptional)
      names.emplace(format.name);
  return names;
}

Result<const rt::CheckpointLayout *> findPluginLayout(const rt::Program &program) {
  KERF_LET(layout, rt::findCheckpointLayout(program.checkpointLayout));
  return llvm::is_contained(rt::linkedCheckpointLayouts(), layout) ? nullptr : layout;
}

Result<ProjectFiles> ProjectFiles::choose(const rt::Program &program,
                                          std::set<std::string> formats) {
  KERF_LET(pluginLayout, findPluginLayout(program));
  if (!pluginLayout)
    formats.insert(program.checkpointLayout);
  return filesFor(
      {std::move(formats), program.trains, hasAttention(program), pluginLayout, callsOf(program)});
}

Result<ProjectFiles> ProjectFiles::all(const rt::Program &program) {
  KERF_LET(pluginLayout, findPluginLayout(program));
  return filesFor({optionalFormats(), /*trains=*/true, /*attends=*/true, pluginLayout});
}

} // namespace kerf::cuda

kerf::Status kerf::checkProjectFormats(const std::set<std::string> &formats) {
  std::vector<std::string> known;
  for (const cuda::Format &format : cuda::formatTable)
    known.emplace_back(format.name);
  for (const std::string &name : formats)
    if (!llvm::is_contained(known, name))
      return Error{"unknown format " + quote(name), "the formats are " + quoteAll(known)};
  return {};
}
