#include "UnreadWeights.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Train/Recipe.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

#include <re2/re2.h>

namespace kerf::driver {
namespace {

/// The arguments that are known to be one weight.
struct Group {
  Type type() const { return members.front().value().getType(); }
  std::string name() const { return members.front().name(); }

  SmallVector<NamedTensor, 1> members;
  bool isRead = false;
  const rt::StoredTensor *stored = nullptr; ///< In the run's weights, under any of the names.
};

std::vector<Group> groupWeights(func::FuncOp model, const rt::TensorFile &weights) {
  llvm::MapVector<std::pair<Attribute, Attribute>, Group> groups;
  for (NamedTensor tensor : NamedTensor::all(model)) {
    if (!tensor.isWeight())
      continue;
    Attribute storage = tensor.get(attr::storage);
    Group &group = groups[{storage, storage ? Attribute() : tensor.get(attr::param)}];
    group.members.push_back(tensor);
    group.isRead |= !tensor.value().use_empty();
    group.stored = group.stored ? group.stored : weights.find(tensor.name());
  }
  auto values = llvm::make_second_range(groups);
  return {values.begin(), values.end()};
}

/// With the dot, or "" for a weight of the root.
std::string moduleOf(const std::string &name) { return name.substr(0, name.rfind('.') + 1); }

/// Two biases of zeros are equal without being one.
Result<bool> isUniform(const rt::StoredTensor &tensor) {
  KERF_LET(dense, tensor.assembled());
  const int64_t width = rt::byteWidth(dense.dtype);
  const StringRef bytes(dense.data, *rt::viewBytes(dense.dtype, dense.shape, dense.strides));
  return dense.pieces.empty() && bytes.drop_front(width) == bytes.drop_back(width);
}

/// The read weights that an unread one may be.
struct Suspects {
  SmallVector<Group *> groups;
  /// Each has the same telling values, or is missing from a file that holds a tied group once.
  bool areShown = false;
};

Result<Suspects> findSuspects(const Group &unread, MutableArrayRef<Group> groups) {
  Suspects alike, equal, missing{.areShown = true};
  for (Group &other : groups) {
    if (!other.isRead || other.type() != unread.type())
      continue;
    alike.groups.push_back(&other);
    if (!other.stored)
      missing.groups.push_back(&other);
    KERF_LET(isEqual, unread.stored && other.stored
                          ? rt::areSameTensors(*unread.stored, *other.stored)
                          : false);
    if (isEqual)
      equal.groups.push_back(&other);
  }
  if (!unread.stored)
    return alike;
  if (!missing.groups.empty() || equal.groups.empty())
    return missing;
  KERF_LET(saysNothing, isUniform(*unread.stored));
  equal.areShown = !saysNothing;
  return equal;
}

/// T5 keeps its embedding in one more module, which nothing calls.
bool isSharedTable(const Group &group) {
  auto isLookedUp = [](NamedTensor member) {
    return llvm::any_of(member.value().getUsers(), llvm::IsaPred<GatherOp>);
  };
  return group.members.size() > 1 && llvm::any_of(group.members, isLookedUp);
}

Group *findPartner(const Group &unread, const Suspects &suspects) {
  // A head that also holds its decoder's bias, as BERT's does.
  const std::string name = unread.name(), module = moduleOf(name);
  auto inside = llvm::filter_to_vector(suspects.groups, [&](const Group *other) {
    return llvm::any_of(other->members, [&](NamedTensor member) {
      return !module.empty() && member.name().starts_with(module) &&
             member.name().ends_with(name.substr(module.size() - 1));
    });
  });
  if (inside.size() == 1)
    return inside.front();
  Group *only = suspects.groups.size() == 1 ? suspects.groups.front() : nullptr;
  return only && (suspects.areShown || isSharedTable(*only)) ? only : nullptr;
}

void tie(const Group &unread, Group &partner, func::FuncOp model) {
  llvm::append_range(partner.members, unread.members);
  partner.stored = partner.stored ? partner.stored : unread.stored;
  const auto storage = StringAttr::get(model.getContext(), "tied:" + partner.name());
  for (NamedTensor member : partner.members)
    model.setArgAttr(member.position(), attr::storage, storage);
}

/// If they cannot be opened, the run says so. A checkpoint that stores no options is from before
/// ties were found, so its copies of a weight differ and would hide the tie.
rt::TensorFile openStartingWeights(const rt::RunRequest &run) {
  const std::string &resumed = run.train.resume;
  const bool showsTies = !resumed.empty() && !rt::readStoredOptions(resumed).empty();
  for (const std::string &path : {run.weights, showsTies ? resumed : ""})
    if (Result<rt::TensorFile> file = rt::TensorFile::open(path); file.ok())
      return std::move(*file);
  return {};
}

} // namespace

Status tieUnreadWeights(func::FuncOp model, const Options &options, bool mustSettle) {
  if (!model || !findTrainingNote(model->getParentOfType<ModuleOp>(), note::tiesUnknown))
    return {};
  const rt::TensorFile weights = openStartingWeights(options.run);
  std::vector<Group> groups = groupWeights(model, weights);
  const RE2 frozen(options.compile.freeze, RE2::Quiet);
  std::vector<std::pair<std::string, std::string>> doubts;
  llvm::StringSet<> spareModules;
  for (const Group &unread : groups) {
    if (unread.isRead)
      continue;
    KERF_LET(suspects, findSuspects(unread, groups));
    const std::string name = unread.name();
    const bool isFrozen = RE2::FullMatch(name, frozen);
    if (Group *partner = findPartner(unread, suspects); partner && (suspects.areShown || !isFrozen))
      tie(unread, *partner, model);
    else if (suspects.groups.empty() && !moduleOf(name).empty())
      spareModules.insert(moduleOf(name));
    else if (!suspects.groups.empty() && !isFrozen && (unread.stored || weights.tensors.empty()))
      doubts.emplace_back(name, suspects.groups.front()->name());
  }
  // The zero bias of a layer whose matrix is its own is its own too.
  for (const auto &[name, suspect] : doubts)
    if (mustSettle && !(weights.find(name) && spareModules.contains(moduleOf(name))))
      return Error{"the model never reads " + quote(name) + ", and " + quote(options.model) +
                       " has no data, so it does not record whether that is tied to a weight "
                       "such as " +
                       quote(suspect),
                   "export the model with its weights, or give 'kerf train' --weights that show "
                   "the tie; if it is not tied, name it in --freeze",
                   ErrorCode::UnsettledTie};
  return {};
}

rt::Program listParameters(func::FuncOp model) {
  rt::Program program;
  auto add = [&](ArrayRef<NamedTensor> members) {
    const NamedTensor first = members.front();
    rt::Binding &binding = program.bindings.emplace_back(
        rt::wholeOutput(first.name(), dtypeOf(first.value()), first.view().getShape().vec()));
    binding.role = rt::Role::Parameter;
    binding.initial = first.isWeight() ? rt::Initial::Normal : rt::Initial::None;
    for (NamedTensor member : members)
      for (const std::string &name : member.names())
        if (name != binding.name && !llvm::is_contained(binding.aliases, name))
          binding.aliases.push_back(name);
  };
  for (const Group &group : groupWeights(model, {}))
    add(group.members);
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isParameter() && !tensor.isWeight())
      add(tensor);
  return program;
}

} // namespace kerf::driver
