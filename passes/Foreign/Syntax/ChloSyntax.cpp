// How chlo's ops are written. Those that are missing here have only the generic form.

#include "Syntax/OpReader.h"

namespace kerf::foreign {

/// `(%x) inits (%sum) dimension=0 {...}`
static void readScan(OpReader &in) {
  const auto inputs = static_cast<int32_t>(in.operandsInParentheses().uses.size());
  in.expect("inits").operandsInParentheses().key("dimension").integer("dimension");
  in.namedDictionary().region().types();
  const auto carries = static_cast<int32_t>(in.uses.size()) - inputs;
  const auto outputs = static_cast<int32_t>(in.state.types.size()) - carries;
  in.set("operandSegmentSizes", in.builder.getDenseI32ArrayAttr({inputs, carries}))
      .set("resultSegmentSizes", in.builder.getDenseI32ArrayAttr({outputs, carries}));
}

static constexpr OpSyntax table[] = {
    {"_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e broadcast_add broadcast_and "
     "broadcast_atan2 broadcast_compare broadcast_complex broadcast_divide broadcast_maximum "
     "broadcast_minimum broadcast_multiply broadcast_next_after broadcast_or broadcast_polygamma "
     "broadcast_power broadcast_remainder broadcast_select broadcast_shift_left "
     "broadcast_shift_right_arithmetic broadcast_shift_right_logical broadcast_subtract "
     "broadcast_xor broadcast_zeta conj cosh digamma erf erf_inv erfc is_inf is_neg_inf is_pos_inf "
     "lgamma mulhi next_after polygamma sinh square tan zeta",
     [](OpReader &in) { in.operands().types(); }},
    {"constant", readConstant},
    {"scan", readScan},
    {"top_k",
     [](OpReader &in) { in.expect("(").operand().key("k").integer("k").expect(")").types(); }},
};

ArrayRef<OpSyntax> chloSyntax() { return table; }

} // namespace kerf::foreign
