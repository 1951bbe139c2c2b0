#include "ProfileMetadata.h"

#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Statistics.h"

namespace kerf {

static std::string textOf(DictionaryAttr fields, StringRef key) {
  auto text = fields ? fields.getAs<StringAttr>(key) : nullptr;
  return text ? text.str() : "";
}

static double realOf(DictionaryAttr fields, StringRef key) {
  auto number = fields ? fields.getAs<FloatAttr>(key) : nullptr;
  return number ? number.getValueAsDouble() : 0;
}

static int64_t integerOf(DictionaryAttr fields, StringRef key) {
  auto number = fields.getAs<IntegerAttr>(key);
  return number ? number.getValue().getLimitedValue(INT64_MAX) : 0;
}

static std::vector<int64_t> listOf(DictionaryAttr fields, StringRef key) {
  auto list = fields.getAs<DenseI64ArrayAttr>(key);
  return list ? list.asArrayRef().vec() : std::vector<int64_t>();
}

template <typename Element>
static SmallVector<Element> elementsOf(Attribute list) {
  SmallVector<Element> elements;
  if (auto array = dyn_cast_or_null<ArrayAttr>(list))
    for (Attribute element : array)
      if (auto typed = dyn_cast<Element>(element))
        elements.push_back(typed);
  return elements;
}

NoteReader::NoteReader(exec::ProgramOp program) {
  auto fields = program->getAttrOfType<DictionaryAttr>(attr::notes);
  if (!fields)
    return;
  plan = {textOf(fields, "cluster"), realOf(fields, "seconds"), realOf(fields, "exposed")};
  for (exec::BufferOp buffer : program.getOps<exec::BufferOp>()) {
    using enum exec::BufferRole;
    auto own = buffer->getAttrOfType<DictionaryAttr>(attr::notes);
    const bool isResult = buffer.getRole() == Output || buffer.getRole() == Gradient;
    numbers[buffer] = std::ssize(plan->buffers);
    plan->buffers.push_back({textOf(own, "owner"), textOf(own, "holding"), buffer.getBytes(),
                             buffer.getRole() != Scratch && !isResult, isResult,
                             buffer.getPerMicrobatch()});
  }
}

std::optional<rt::InstructionMetadata> NoteReader::of(Operation *op) const {
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!plan || !interface)
    return std::nullopt;
  auto fields = op->getAttrOfType<DictionaryAttr>(attr::notes);
  rt::InstructionMetadata notes{exec::matmulFlops(op), realOf(fields, "bytes"),
                                realOf(fields, "seconds"), realOf(fields, "exposed")};
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  auto exchange = dyn_cast<exec::ExchangeOp>(op);
  for (bool writes : {false, true})
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (auto *operand = effect.getEffectValue<OpOperand *>();
          operand && isa<MemoryEffects::Write>(effect.getEffect()) == writes)
        notes.touches.push_back(
            {numbers.lookup(exec::bufferOf(operand->get())), writes,
             exchange ? exchange.getMicrobatches()[operand->getOperandNumber()] : -1});
  return notes;
}

Status readStatistics(ModuleOp module, exec::BufferOp buffer, rt::Statistics &statistics) {
  statistics = {*buffer.getOffset(), buffer.getBytes() / int64_t(sizeof(double))};
  auto all = module->getAttrOfType<DictionaryAttr>(attr::statistics);
  for (auto fields : elementsOf<DictionaryAttr>(all.get("tensors"))) {
    rt::WatchedTensor &tensor =
        statistics.tensors.emplace_back(rt::WatchedTensor{.module = textOf(fields, "module"),
                                                          .role = textOf(fields, "role"),
                                                          .name = textOf(fields, "name"),
                                                          .index = integerOf(fields, "index"),
                                                          .shape = listOf(fields, "shape"),
                                                          .count = integerOf(fields, "count"),
                                                          .slots = listOf(fields, "slots")});
    if (auto element = fields.getAs<TypeAttr>("element")) {
      KERF_LET(dtype, toDType(element.getValue()));
      tensor.dtype = rt::dtypeName(dtype);
    }
    for (auto axes : elementsOf<ArrayAttr>(fields.get("layout"))) {
      tensor.layout.emplace_back();
      for (auto axis : elementsOf<StringAttr>(axes))
        tensor.layout.back().push_back(axis.str());
    }
  }
  for (auto fields : elementsOf<DictionaryAttr>(all.get("nan_checks")))
    for (int64_t slot : listOf(fields, "slots"))
      statistics.nanChecks.push_back(
          {textOf(fields, "subject"), slot, integerOf(fields, "is_result") != 0});
  return {};
}

std::optional<rt::Conventions> readConventions(ModuleOp module) {
  auto all = module->getAttrOfType<DictionaryAttr>(attr::conventions);
  if (!all)
    return std::nullopt;
  rt::Conventions conventions;
  const std::string types = textOf(all, "token_types");
  if (types == "added" || types == "ignored")
    conventions.tokenTypes = types == "added" ? rt::TokenTypes::Added : rt::TokenTypes::Ignored;
  if (all.contains("deviation"))
    conventions.deviation = realOf(all, "deviation");
  for (auto fields : elementsOf<DictionaryAttr>(all.get("exceptions")))
    conventions.exceptions.push_back(
        {textOf(fields, "weight"), realOf(fields, "mean"), realOf(fields, "deviation"),
         fields.contains("zero_row") ? std::optional(integerOf(fields, "zero_row"))
                                     : std::nullopt});
  return conventions;
}

} // namespace kerf
