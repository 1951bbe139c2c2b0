#include "kerf/Formats/Checkpoint/Companions.h"

#include "kerf/Support/Disk.h"
#include "kerf/Support/File.h"

#include <algorithm>
#include <array>

namespace kerf::rt {

namespace fs = std::filesystem;

constexpr std::string_view generationConfig = "generation_config.json";
constexpr std::string_view templateFolder = "additional_chat_templates/";

bool isCompanion(const std::string &name) {
  const bool isTemplate = name.starts_with(templateFolder);
  if (name.find_first_of(std::string_view("/\0", 2), isTemplate ? templateFolder.size() : 0) !=
      std::string::npos)
    return false;
  if (isTemplate)
    return name.ends_with(".jinja");
  auto starts = [&](const char *stem) { return name.starts_with(stem); };
  auto ends = [&](const char *extension) { return name.ends_with(extension); };
  return name == generationConfig ||
         std::ranges::any_of(std::array{"tokenizer.", "tokenizer_config.", "special_tokens_map.",
                                        "added_tokens.", "vocab.", "merges.", "tekken.",
                                        "normalizer.", "chat_template.", "processor_config."},
                             starts) ||
         std::ranges::any_of(
             std::array{".model", ".spm", ".tiktoken", ".codes", "preprocessor_config.json"}, ends);
}

Result<Companions> readCompanions(const std::string &path) {
  std::error_code ignored;
  fs::path folder = path;
  if (folder.filename() == "config.json")
    folder = fs::absolute(folder, ignored).parent_path();
  Companions companions;
  for (const std::string &inside : {std::string(), std::string(templateFolder)})
    for (const fs::path &entry :
         path.empty() ? std::vector<fs::path>() : entriesOf(folder / inside))
      if (const std::string name = inside + entry.filename().native();
          isCompanion(name) && !fs::is_directory(entry, ignored)) {
        KERF_LET(file, MappedFile::open(entry));
        companions[name] = file->bytes();
      }
  return companions;
}

void addMissing(Companions &companions, const Companions &more) {
  const bool hasTokenizer = companions.size() > companions.count(std::string(generationConfig));
  for (const auto &[name, contents] : more)
    if (name == generationConfig || !hasTokenizer)
      companions.emplace(name, contents);
}

} // namespace kerf::rt
