#include "Ties.h"

#include "NodeList.h"

#include "llvm/ADT/SetVector.h"

namespace kerf::pt2 {

using rt::Pt2Tensor;

static StringRef ownerOf(StringRef name) {
  return name.contains('.') ? name.rsplit('.').first : "";
}
static StringRef attributeOf(StringRef name) { return name.substr(name.rfind('.') + 1); }

/// The tensor that a module reads in the place of its own `unread`, if just one can be that.
static const Pt2Tensor *findStandIn(const Pt2Tensor &unread, ArrayRef<const Pt2Tensor *> foreign) {
  auto alike = llvm::filter_to_vector(foreign, [&](const Pt2Tensor *other) {
    return other->sizes == unread.sizes && other->dtype == unread.dtype &&
           other->isParam == unread.isParam;
  });
  if (alike.size() > 1)
    llvm::erase_if(alike, [&](const Pt2Tensor *other) {
      return attributeOf(other->name) != attributeOf(unread.name);
    });
  return alike.size() == 1 ? alike.front() : nullptr;
}

llvm::StringMap<std::string> findTies(const Json &graph, ArrayRef<Json> inputSpecs,
                                      const llvm::StringMap<const Pt2Tensor *> &stored) {
  llvm::StringMap<const Pt2Tensor *> byValue;
  for (const Json &spec : inputSpecs) {
    auto [kind, details] = Union(spec);
    if (const Pt2Tensor *tensor = stored.lookup(textOf(field(details, (kind + "_name").str())));
        tensor && !tensor->hasData)
      byValue[textOf(field(field(details, "arg"), "name"))] = tensor;
  }
  if (byValue.empty())
    return {};

  DenseSet<const Pt2Tensor *> read;
  llvm::StringMap<llvm::SetVector<const Pt2Tensor *>> foreignReads;
  for (const Json &node : elementsOf(field(graph, "nodes")))
    for (StringRef value : operandNamesOf(node))
      if (const Pt2Tensor *tensor = byValue.lookup(value)) {
        read.insert(tensor);
        // A module may well read its children's tensors, and have one of its own to spare.
        if (StringRef module = modulePathOf(node);
            !module.empty() && !StringRef(tensor->name).starts_with((module + ".").str()))
          foreignReads[module].insert(tensor);
      }

  llvm::StringMap<std::string> groups;
  for (const Pt2Tensor *tensor : llvm::make_second_range(byValue))
    if (auto foreign = foreignReads.find(ownerOf(tensor->name));
        foreign != foreignReads.end() && !read.contains(tensor))
      if (const Pt2Tensor *standIn = findStandIn(*tensor, foreign->second.getArrayRef()))
        groups[tensor->name] = groups[standIn->name] = standIn->name;
  return groups;
}

} // namespace kerf::pt2
