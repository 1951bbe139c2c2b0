#include "Project.h"

#include "../BuildCache.h"
#include "ProjectFiles.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include <filesystem>

#include <unistd.h>

namespace fs = std::filesystem;

namespace kerf {

/// The first file of a project to be written, so that an interrupted one is still known as kerf's.
constexpr std::string_view markerFile = ".kerf-project";

static Status update(const fs::path &path, std::string_view contents) {
  if (auto old = MappedFile::open(path); old.ok() && (*old)->bytes() == contents)
    return {};
  std::error_code problem;
  fs::create_directories(path.parent_path(), problem);
  if (problem)
    return Error{"cannot create " + quote(path.parent_path().string()) + ": " + problem.message()};
  return writeFile(path, contents);
}

Status checkProjectFolder(const std::string &name) {
  const fs::path directory = name;
  if (directory.empty())
    return Error{"the project's folder has no name", "name one with -o"};
  std::error_code ignored;
  if (!fs::exists(directory, ignored) || fs::exists(directory / markerFile, ignored))
    return {};
  if (!fs::is_directory(directory, ignored))
    return Error{quote(directory.string()) + " is not a folder", "name a new or empty folder"};
  if (!fs::is_empty(directory, ignored))
    return Error{quote(directory.string()) + " is not empty, and is not a project that kerf wrote",
                 "name a new or empty folder"};
  return {};
}

Status cuda::writeSources(const std::string &directory, std::span<const EmbeddedFile> files,
                          std::string_view program) {
  for (const EmbeddedFile &file : files)
    KERF_TRY(update(fs::path(directory) / file.path, file.contents));
  return update(fs::path(directory) / "program.cu", program);
}

std::string cuda::nameOfFiles(std::span<const EmbeddedFile> files) {
  std::vector<llvm::StringRef> texts;
  for (const EmbeddedFile &file : files)
    texts.insert(texts.end(), {file.path, file.contents});
  return contentName(texts);
}

/// Also removes the folders that this empties.
static void removeFile(const fs::path &directory, fs::path path) {
  std::error_code ignored;
  fs::remove(directory / path, ignored);
  while ((path = path.parent_path()).has_filename() && rmdir((directory / path).c_str()) == 0) {
  }
}

Status writeCudaProject(ModuleOp module, const std::string &directory,
                        const std::optional<std::set<std::string>> &formats) {
  KERF_TRY(checkProjectFolder(directory));
  KERF_LET(described, buildProgram(module));
  KERF_LET(files, cuda::ProjectFiles::choose(described, formats.value_or(cuda::optionalFormats())));
  KERF_LET(program, cuda::printProgram(module, described));
  KERF_TRY(
      update(fs::path(directory) / markerFile,
             "kerf compile may overwrite or remove the files that it wrote in this folder.\n"));
  for (std::string_view path : files.leftOut)
    removeFile(directory, path);
  return cuda::writeSources(directory, files.carried, program);
}

} // namespace kerf
