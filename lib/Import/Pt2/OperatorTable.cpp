#include "OperatorTable.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf::pt2 {

static std::string wholeName(StringRef name) {
  return ("aten." + name + (name.contains('.') ? "" : ".default")).str();
}

const OperatorTable &OperatorTable::get() {
  static const OperatorTable instance = [] {
    OperatorTable table;
    for (auto addFamily : {addActivationOperators, addArithmeticOperators, addBagOperators,
                           addDistanceOperators,   addFactoryOperators,    addIndexingOperators,
                           addJoiningOperators,    addLossOperators,       addMatrixOperators,
                           addNormOperators,       addProductOperators,    addRearrangingOperators,
                           addRecurrentOperators,  addReductionOperators,  addResamplingOperators,
                           addScanOperators,       addScatterOperators,    addSpecialOperators,
                           addSplitOperators,      addViewOperators,       addWindowOperators})
      addFamily(table);
    addAliases(table);
    return table;
  }();
  return instance;
}

void OperatorTable::add(StringRef names, const Importer &importer) {
  for (StringRef name : llvm::split(names, ' '))
    addTarget(wholeName(name), importer);
}

void OperatorTable::addWide(StringRef names, const Importer &importer) {
  add(names, [=](Node &n) {
    n.widenOperands();
    Results results = importer(n);
    for (auto [index, name, tensor] :
         llvm::enumerate(n.resultNames().take_front(results.tensors.size()),
                         MutableArrayRef(results.tensors).take_front(n.resultNames().size())))
      if (!name.empty() && tensor.isFloat())
        tensor = convert(tensor, n.recorded(index).type.element);
    return results;
  });
}

void OperatorTable::addAutocast(StringRef names, const Importer &importer) {
  add(names, [=](Node &n) {
    n.narrowUnderAutocast();
    return importer(n);
  });
}

void OperatorTable::addTarget(StringRef target, const Importer &importer) {
  importers[target] = importer;
}

OperatorTable::Importer OperatorTable::importerOf(StringRef name) const {
  return importers.at(wholeName(name));
}

std::optional<OperatorTable::Match> OperatorTable::find(StringRef target) const {
  auto [name, overload] = target.rsplit('.');
  std::string pure = target.str();
  if (name.ends_with("__") && name.consume_front("aten.__i"))
    pure = ("aten.__" + name + "." + overload).str();
  else if (!name.ends_with("__") && name.consume_back("_"))
    pure = (name + "." + overload).str();

  for (StringRef key : {target, StringRef(pure)})
    if (auto found = importers.find(key); found != importers.end())
      return Match{&found->second, pure != target};
  return std::nullopt;
}

} // namespace kerf::pt2
