// A schedule as text, and the file that a user writes.

#include "kerf/Layout/Schedule.h"
#include "kerf/Support/JsonFormatting.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf {

constexpr int64_t formatVersion = 1;

static std::optional<int64_t> parseNumber(llvm::StringRef digits) {
  int32_t number = 0;
  if (!llvm::all_of(digits, llvm::isDigit) || digits.getAsInteger(10, number))
    return std::nullopt;
  return number;
}

std::optional<Task> Task::parse(llvm::StringRef text) {
  if (text.empty() || !llvm::StringRef("FBIW").contains(text.back()))
    return std::nullopt;
  std::optional<int64_t> stage = parseNumber(text.drop_back());
  return stage ? std::optional(Task{*stage, static_cast<Phase>(text.back())}) : std::nullopt;
}

std::string Task::str() const { return std::to_string(stage) + static_cast<char>(phase); }

std::optional<Action> Action::parse(llvm::StringRef text) {
  const llvm::StringRef head = text.rtrim("0123456789");
  const std::optional<Task> task = Task::parse(head);
  const std::optional<int64_t> microbatch = parseNumber(text.drop_front(head.size()));
  return task && microbatch ? std::optional(Action{*task, *microbatch}) : std::nullopt;
}

std::string Action::str() const { return task.str() + std::to_string(microbatch); }

std::vector<std::string> Schedule::lines() const {
  std::vector<std::string> all;
  all.reserve(table.size());
  for (const Row &row : table)
    all.push_back(llvm::join(llvm::map_range(row, std::mem_fn(&Action::str)), " "));
  return all;
}

Result<Schedule> Schedule::parse(llvm::ArrayRef<std::string> lines) {
  std::vector<Row> rows;
  for (const std::string &line : lines) {
    llvm::SmallVector<llvm::StringRef> cells;
    llvm::SplitString(line, cells, " ,\t\r\n");
    Row &row = rows.emplace_back();
    for (llvm::StringRef cell : cells) {
      std::optional<Action> action = Action::parse(cell);
      if (!action)
        return Error{quote(cell) + " in the row of rank " + std::to_string(rows.size() - 1) +
                         " is not an action",
                     "write a stage, one of F, B, I and W, and a microbatch, such as '1B0'"};
      row.push_back(*action);
    }
  }
  return of(std::move(rows));
}

/// A row is a string of actions, or a list of such strings.
static std::optional<std::string> lineOf(const Json &row) {
  if (row.is_string())
    return row.get<std::string>();
  if (!row.is_array() || !llvm::all_of(row, std::mem_fn(&Json::is_string)))
    return std::nullopt;
  std::string line;
  for (const Json &cell : row)
    line += cell.get<std::string>() + " ";
  return line;
}

Result<Schedule> Schedule::read(const std::string &path) {
  const std::string example = R"(a schedule looks like {"table": ["0F0 0B0", "1F0 1B0"]})";
  KERF_LET(root, readJson(path));
  if (!root.is_object())
    return Error{quote(path) + " does not hold a JSON object", example};
  KERF_TRY(readVersion(root, path, "schedule", formatVersion));
  for (const auto &member : root.items())
    if (member.key() != "version" && member.key() != "table")
      return Error{"unknown key " + quote(member.key()) + " in " + quote(path), example};

  const Json &table = memberOf(root, "table");
  if (!table.is_array() || !llvm::all_of(table, lineOf))
    return Error{quote(path) + " needs a 'table' with a string of actions for each rank", example};
  std::vector<std::string> lines;
  for (const Json &row : table)
    lines.push_back(*lineOf(row));
  Result<Schedule> schedule = parse(lines);
  if (!schedule.ok())
    return Error{"in " + quote(path) + ": " + schedule.error().message, schedule.error().remedy};
  return schedule;
}

} // namespace kerf
