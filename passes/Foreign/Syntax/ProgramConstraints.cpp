// What the specifications ask of control flow, tuples, collectives and Shardy's ops. Whether groups
// and shardings fit the mesh is checked where they are converted.

#include "Syntax/OpChecker.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kerf::foreign {

constexpr int many = OpConstraints::many;
constexpr bool anyValue = true;

static void checkForwarding(OpChecker &c) {
  c.match("results", c.op->getResultTypes(), c.op->getOperandTypes());
}

static void checkWhile(OpChecker &c) {
  checkForwarding(c);
  c.body(0, c.op->getOperandTypes(), c.scalar(c.boolean()));
  c.body(1, c.op->getOperandTypes(), c.op->getOperandTypes());
}

template <unsigned width>
static void checkBranches(OpChecker &c) {
  c.match("operands", c.op->getOperandTypes(),
          c.scalar(IntegerType::get(c.op->getContext(), width)));
  c.require(c.op->getNumRegions() > 0, "needs a branch");
  for (unsigned branch = 0; branch < c.op->getNumRegions(); ++branch)
    c.body(branch, {}, c.op->getResultTypes());
}

static void checkTuple(OpChecker &c) {
  c.match("results", c.op->getResultTypes(),
          TupleType::get(c.op->getContext(), c.op->getOperandTypes()));
}

static void checkTupleElement(OpChecker &c) {
  auto tuple = dyn_cast<TupleType>(c.in().getType());
  const int64_t index = c.integer("index");
  if (c.require(tuple && index >= 0 && index < tuple.size(), "finds no element ", index, " in ",
                c.in().getType()))
    c.match("results", c.op->getResultTypes(), tuple.getType(index));
}

static void checkTokens(OpChecker &c) {
  c.require(llvm::all_of(c.op->getOperandTypes(), isToken) && isToken(c.out().getType()),
            "takes and gives only tokens");
}

static void needsString(OpChecker &c, StringRef name) {
  c.require(c.op->getAttrOfType<StringAttr>(name) != nullptr, "needs the string '", name, "'");
}

static void checkCustomCall(OpChecker &c) {
  needsString(c, "call_target_name");
  c.flag("has_side_effect");
}

static void checkComposite(OpChecker &c) {
  needsString(c, "name");
  auto name = c.op->getAttrOfType<FlatSymbolRefAttr>("decomposition");
  auto callee = name ? c.symbols.lookupNearestSymbolFrom<func::FuncOp>(c.op, name) : nullptr;
  if (!c.require(callee != nullptr, "needs 'decomposition' to name a function"))
    return;
  c.match("operands", c.op->getOperandTypes(), callee.getArgumentTypes());
  c.match("results", c.op->getResultTypes(), callee.getResultTypes());
}

/// The ranks in each group, or an unknown size if the groups are not written out.
static int64_t groupSize(OpChecker &c, StringRef name = "replica_groups") {
  auto groups = c.op->getAttrOfType<DenseElementsAttr>(name);
  c.require(c.op->getAttr(name) && (!groups || (groups.getType().getRank() == 2 &&
                                                groups.getElementType().isSignlessInteger(64))),
            "needs '", name, "' to be a matrix of i64");
  return c.ok() && groups && !groups.empty() ? groups.getType().getDimSize(1) : unknownSize;
}

/// Each result is its operand, with the dimension `split` cut among a group's ranks, and then the
/// dimension `gathered` joined from them. Either name may be empty.
static void checkExchange(OpChecker &c, StringRef split, StringRef gathered) {
  const int64_t ranks = groupSize(c);
  c.require(c.op->getNumOperands() > 0 && c.op->getNumOperands() == c.op->getNumResults(),
            "needs one result for each operand");
  for (auto [operand, result] : llvm::zip(c.op->getOperands(), c.op->getResults())) {
    Sizes sizes(operand);
    for (const StringRef name : {split, gathered}) {
      const int64_t dim = name.empty() ? 0 : c.dimension(name, sizes.rank());
      if (name.empty() || !c.ok())
        continue;
      int64_t &size = sizes[dim];
      if (size == unknownSize || ranks == unknownSize)
        size = unknownSize;
      else if (name == gathered)
        size = narrow(Wide{size} * ranks);
      else if (c.require(size % ranks == 0, "cannot divide ", size, " among ", ranks, " ranks"))
        size /= ranks;
    }
    c.is(result, sizes,
         c.op->getNumRegions() ? c.combiner(0, operand).front() : c.element(operand));
  }
}

static void checkPermute(OpChecker &c) {
  c.require(agree(groupSize(c, "source_target_pairs"), 2), "needs pairs in 'source_target_pairs'");
  checkForwarding(c);
}

static void checkRank(OpChecker &c) {
  c.is(c.out(), {}, IntegerType::get(c.op->getContext(), 32, IntegerType::Unsigned));
}

static void checkMesh(OpChecker &c) {
  needsString(c, "sym_name");
  c.require(readMesh(c.op->getAttr("mesh")).has_value(), R"(needs a 'mesh' such as <["x"=2]>)");
}

static void checkSharding(OpChecker &c, StringRef name) {
  c.require(readSharding(c.op->getAttr(name)).has_value(), "needs a '", name,
            R"(' such as <@mesh, [{"x"}, {}]>)");
  checkForwarding(c);
}

static void checkManual(OpChecker &c) {
  Block &body = c.op->getRegion(0).front();
  auto check = [&](StringRef name, TypeRange outside, TypeRange inside) {
    const auto shardings = readShardings(c.op->getAttr(name));
    c.require(shardings && shardings->size() == outside.size(), "needs ", outside.size(),
              " shardings in '", name, "'");
    c.require(inside.size() == outside.size(), "needs its region to have ", outside.size(),
              " values for '", name, "'");
    for (auto [whole, part] : llvm::zip(outside, inside)) {
      auto first = dyn_cast<RankedTensorType>(whole), second = dyn_cast<RankedTensorType>(part);
      c.require(whole == part || (first && second && first.getRank() == second.getRank() &&
                                  first.getElementType() == second.getElementType()),
                "cannot have ", part, " as a shard of ", whole);
    }
  };
  c.require(readAxes(c.op->getAttr("manual_axes")).has_value(),
            R"(needs 'manual_axes' such as {"x"})");
  check("in_shardings", c.op->getOperandTypes(), body.getArgumentTypes());
  check("out_shardings", c.op->getResultTypes(), body.back().getOperandTypes());
}

static constexpr OpConstraints table[] = {
    {"return sdy.return", many, 0, 0, [](OpChecker &) {}, anyValue},
    {"while", many, many, 2, checkWhile, anyValue},
    {"if", 1, many, 2, checkBranches<1>, anyValue},
    {"case", 1, many, many, checkBranches<32>, anyValue},
    {"optimization_barrier", many, many, 0, checkForwarding, anyValue},
    {"tuple", many, 1, 0, checkTuple, anyValue},
    {"get_tuple_element", 1, 1, 0, checkTupleElement, anyValue},
    {"create_token", 0, 1, 0, checkTokens, anyValue},
    {"after_all", many, 1, 0, checkTokens, anyValue},
    {"custom_call", many, many, 0, checkCustomCall, anyValue},
    {"composite", many, many, many, checkComposite, anyValue},
    {"all_reduce", many, many, 1, [](OpChecker &c) { checkExchange(c, "", ""); }},
    {"all_gather", many, many, 0, [](OpChecker &c) { checkExchange(c, "", "all_gather_dim"); }},
    {"reduce_scatter", 1, 1, 1, [](OpChecker &c) { checkExchange(c, "scatter_dimension", ""); }},
    {"all_to_all", many, many, 0,
     [](OpChecker &c) { checkExchange(c, "split_dimension", "concat_dimension"); }},
    {"collective_broadcast cross-replica-sum", 1, 1, 0,
     [](OpChecker &c) { checkExchange(c, "", ""); }},
    {"collective_permute", 1, 1, 0, checkPermute},
    {"partition_id replica_id", 0, 1, 0, checkRank},
    {"sdy.mesh", 0, 0, 0, checkMesh},
    {"sdy.reshard sdy.sharding_constraint", 1, 1, 0,
     [](OpChecker &c) { checkSharding(c, "sharding"); }, anyValue},
    {"sdy.all_gather sdy.all_reduce sdy.all_slice sdy.all_to_all sdy.collective_permute "
     "sdy.reduce_scatter sdy.replicated_to_unreduced sdy.sharded_to_unreduced",
     1, 1, 0, [](OpChecker &c) { checkSharding(c, "out_sharding"); }},
    {"sdy.data_flow_edge sdy.func_data_flow_edge sdy.propagation_barrier", 1, 1, 0, checkForwarding,
     anyValue},
    {"sdy.sharding_group", 1, 0, 0, [](OpChecker &c) { c.integer("group_id"); }},
    {"sdy.manual_computation", many, many, 1, checkManual, anyValue},
    {"sdy.named_computation", many, many, 1,
     [](OpChecker &c) { c.body(0, c.op->getOperandTypes(), c.op->getResultTypes()); }, anyValue},
};

ArrayRef<OpConstraints> programConstraints() { return table; }

} // namespace kerf::foreign
