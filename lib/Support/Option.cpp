#include "kerf/Support/Option.h"

#include <algorithm>

namespace kerf {

std::string Option::key() const {
  std::string name = flag;
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '-', '_');
  return name;
}

static std::string asTyped(const OrderedJson &value) {
  if (value.is_string())
    return value.get<std::string>();
  if (value.is_primitive())
    return value.is_null() ? "" : value.dump();
  std::string text;
  for (const auto &[key, part] : value.items())
    text += (text.empty() ? "" : ",") + (value.is_object() ? key + "=" : "") + asTyped(part);
  return text;
}

std::string Option::text() const { return asTyped(field.get()); }

OptionTable joinTables(std::initializer_list<OptionTable> tables) {
  OptionTable joined;
  for (const OptionTable &table : tables)
    joined.insert(joined.end(), table.begin(), table.end());
  return joined;
}

const Option *findFlag(const OptionTable &table, std::string_view flag) {
  auto found = std::ranges::find_if(table, [&](const Option &row) { return row.is(flag); });
  return found == table.end() ? nullptr : &*found;
}

const Option *findKey(const OptionTable &table, std::string_view key) {
  auto found = std::ranges::find(table, key, &Option::key);
  return found == table.end() ? nullptr : &*found;
}

void whenSet(OptionField &field, std::function<void(const OptionValue &)> heard) {
  field.set = [set = field.set, heard = std::move(heard)](const OptionValue &value) -> Status {
    KERF_TRY(set(value));
    heard(value);
    return {};
  };
}

} // namespace kerf
