// How Shardy's ops are written.

#include "Syntax/OpReader.h"

namespace kerf::foreign {

/// `%x out_sharding=<@mesh, [{}]> : type`, which ends every collective.
static void readCollective(OpReader &in) {
  in.operand().key("out_sharding").text("out_sharding", "sharding").types();
}

static void readComputation(OpReader &in) {
  in.operandsInParentheses();
  for (const StringRef name : {"in_shardings", "out_shardings"})
    if (in.acceptKey(name))
      in.text(name, "sharding_per_value<", ">");
  if (in.acceptKey("manual_axes"))
    in.text("manual_axes", "manual_axes");
  in.region(in.arguments()).types();
}

static void readBarrier(OpReader &in) {
  constexpr StringRef directions[] = {"NONE", "FORWARD", "BACKWARD", "BOTH"};
  const auto *found = llvm::find(directions, in.operand().key("allowed_direction").word());
  if (found == std::end(directions))
    in.fail("expected NONE, FORWARD, BACKWARD or BOTH");
  in.set("allowed_direction",
         in.builder.getI32IntegerAttr(static_cast<int32_t>(found - directions)))
      .types();
}

static void readEdge(OpReader &in) {
  if (in.operand().acceptKey("sharding"))
    in.text("sharding", "sharding");
  in.types();
}

constexpr StringRef axes = "axis_ref_list", axesOfDimensions = "list_of_axis_ref_lists";

static constexpr OpSyntax table[] = {
    {"all_gather",
     [](OpReader &in) { readCollective(in.text("gathering_axes", axesOfDimensions)); }},
    {"all_reduce", [](OpReader &in) { readCollective(in.text("reduction_axes", axes)); }},
    {"all_slice", [](OpReader &in) { readCollective(in.text("slicing_axes", axesOfDimensions)); }},
    {"all_to_all",
     [](OpReader &in) { readCollective(in.text("params", "all_to_all_param_list")); }},
    {"collective_permute", readCollective},
    {"constant", readConstant},
    {"data_flow_edge func_data_flow_edge", readEdge},
    {"manual_computation", readComputation},
    {"mesh",
     [](OpReader &in) { in.symbol("sym_name").expect("=").text("mesh", "mesh").dictionary(); }},
    {"named_computation",
     [](OpReader &in) { readComputation(in.expect("<").string("name").expect(">")); }},
    {"propagation_barrier", readBarrier},
    {"reduce_scatter",
     [](OpReader &in) { readCollective(in.text("reduce_scatter_axes", axesOfDimensions)); }},
    {"replicated_to_unreduced", [](OpReader &in) { readCollective(in.text("axes", axes)); }},
    {"reshard sharding_constraint",
     [](OpReader &in) { in.operand().text("sharding", "sharding").types(); }},
    {"return", readReturn},
    {"sharded_to_unreduced",
     [](OpReader &in) { readCollective(in.text("axes", axesOfDimensions)); }},
    {"sharding_group",
     [](OpReader &in) {
       in.operand().key("group_id").integer("group_id").types(Shorthand::Operands);
     }},
};

ArrayRef<OpSyntax> shardySyntax() { return table; }

} // namespace kerf::foreign
