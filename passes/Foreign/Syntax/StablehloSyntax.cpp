// How StableHLO's ops are written. Those that are missing here have only the generic form.

#include "Syntax/OpReader.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

static void readPrecision(OpReader &in) {
  if (!in.acceptKey("precision"))
    return;
  SmallVector<Attribute> values;
  in.list([&] { values.push_back(in.dialectAttribute("precision " + in.word())); });
  in.set("precision_config", in.builder.getArrayAttr(values));
}

/// `%a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGH, HIGH]`
static void readDotGeneral(OpReader &in) {
  SmallVector<std::string> fields;
  auto readSide = [&](StringRef name) {
    const auto digits = llvm::map_to_vector(in.numbers(), llvm::itostr);
    if (!digits.empty())
      fields.push_back((name + "_dimensions = [" + llvm::join(digits, ", ") + "]").str());
  };
  if (in.operands().acceptKey("batching_dims")) {
    readSide("lhs_batching");
    in.expect("x");
    readSide("rhs_batching");
  }
  in.key("contracting_dims");
  readSide("lhs_contracting");
  in.expect("x");
  readSide("rhs_contracting");
  in.set("dot_dimension_numbers", in.dialectAttribute("dot<" + llvm::join(fields, ", ") + ">"));
  readPrecision(in);
  if (in.acceptKey("algorithm"))
    in.text("algorithm", "dot_algorithm");
  in.types();
}

/// `{stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]}`
static void readWindow(OpReader &in) {
  for (in.expect("{"); in.ok() && !in.accept("}");) {
    if (in.acceptKey("stride")) {
      in.integers("window_strides");
    } else if (in.acceptKey("lhs_dilate")) {
      in.integers("lhs_dilation");
    } else if (in.acceptKey("rhs_dilate")) {
      in.integers("rhs_dilation");
    } else if (in.acceptKey("pad")) {
      Integers pads;
      in.list([&] {
        pads.push_back(in.expect("[").number());
        pads.push_back(in.expect(",").number());
        in.expect("]");
      });
      auto type = RankedTensorType::get({std::ssize(pads) / 2, 2}, in.builder.getI64Type());
      in.set("padding", DenseElementsAttr::get(type, ArrayRef(pads)));
    } else {
      SmallVector<bool> flags;
      in.key("reverse").list([&] { flags.push_back(in.accept("true") || in.number() != 0); });
      in.set("window_reversal", in.builder.getDenseBoolArrayAttr(flags));
    }
  }
}

static void readConvolutionOp(OpReader &in) {
  const StringRef input = in.operandsInParentheses().key("dim_numbers").bracketed();
  const StringRef kernel = in.expect("x").bracketed();
  const StringRef output = in.expect("->").bracketed();
  in.set("dimension_numbers",
         in.dialectAttribute("conv<" + input + "x" + kernel + "->" + output + ">"));
  readWindow(in.key("window"));
  in.types();
}

/// `%x [0:8:2, 1:3]`
static void readSlice(OpReader &in) {
  Integers starts, limits, strides;
  in.operand().list([&] {
    starts.push_back(in.number());
    limits.push_back(in.expect(":").number());
    strides.push_back(in.accept(":") ? in.number() : 1);
  });
  in.set("start_indices", in.builder.getDenseI64ArrayAttr(starts))
      .set("limit_indices", in.builder.getDenseI64ArrayAttr(limits))
      .set("strides", in.builder.getDenseI64ArrayAttr(strides))
      .types();
}

/// The region that `applies stablehlo.add` stands for.
static void addAppliedBody(OpReader &in, StringRef name) {
  const Type element = getElementTypeOrSelf(in.state.operands.front());
  if (in.uses.size() != 2 || !name.starts_with("stablehlo.") ||
      !TensorType::isValidElementType(element)) {
    in.fail("'applies' takes one tensor and a StableHLO op");
    return;
  }
  const Type scalar = RankedTensorType::get({}, element);
  const Location location = in.state.location;
  OpBuilder b(in.builder.getContext());
  Block *body = b.createBlock(in.state.addRegion(), {}, {scalar, scalar}, {location, location});
  Operation *applied = b.create(location, b.getStringAttr(name), body->getArguments(), scalar);
  b.create(location, b.getStringAttr("stablehlo.return"), applied->getResults());
}

/// `(%x init: %a), (%y init: %b) across dimensions = [0] : ... reducer(%x0, %x1) (%y0, %y1) {...}`.
/// Operands and arguments are written in pairs, but stored with all the first ones first.
static void readReduce(OpReader &in) {
  SmallVector<OpAsmParser::UnresolvedOperand> initial;
  do {
    if (in.expect("(").operand().expect("init").expect(":").operand().expect(")").ok())
      initial.push_back(in.uses.pop_back_val());
  } while (in.accept(","));
  in.uses.append(initial);
  const StringRef applied = in.accept("applies") ? in.word() : "";
  if (!in.expect("across").key("dimensions").integers("dimensions").types().ok())
    return;
  if (!applied.empty())
    return addAppliedBody(in, applied);
  OpReader::Arguments firsts, seconds;
  for (in.expect("reducer"); in.sees('(');) {
    const OpReader::Arguments pair = in.arguments();
    if (pair.size() != 2) {
      in.fail("expected the reducer's arguments in pairs");
      return;
    }
    firsts.push_back(pair[0]);
    seconds.push_back(pair[1]);
  }
  firsts.append(seconds);
  in.region(firsts);
}

/// `(%i = %zero) : tensor<i32> cond {...} do {...}`
static void readWhile(OpReader &in) {
  OpReader::Arguments carried;
  in.step([&] { return in.parser.parseAssignmentList(carried, in.uses); });
  if (!carried.empty())
    in.types(Shorthand::Pairwise);
  for (auto [argument, value] : llvm::zip(carried, in.state.operands))
    argument.type = value.getType();
  in.namedDictionary().expect("cond").region(carried).expect("do").region(carried);
}

static void readCompare(OpReader &in) {
  in.enumeration("comparison_direction", "comparison_direction").expect(",");
  if (in.operand().expect(",").operand().accept(","))
    in.enumeration("compare_type", "comparison_type");
  in.types();
}

/// `%x, format = e5m10`
static void readReducePrecision(OpReader &in) {
  StringRef format = in.operands().key("format").word();
  int32_t exponent = 0, mantissa = 0;
  if (!format.consume_front("e") || format.consumeInteger(10, exponent) ||
      !format.consume_front("m") || format.getAsInteger(10, mantissa))
    in.fail("expected a format such as e5m10");
  in.set("exponent_bits", in.builder.getI32IntegerAttr(exponent))
      .set("mantissa_bits", in.builder.getI32IntegerAttr(mantissa))
      .types();
}

static void readBarrier(OpReader &in) {
  if (in.dictionary().accept("("))
    in.expect(")");
  else
    in.operands().types(Shorthand::Pairwise);
}

static constexpr OpSyntax table[] = {
    {"abs add after_all and atan2 bitcast_convert cbrt ceil clamp convert cosine "
     "count_leading_zeros create_token divide dynamic_pad dynamic_reshape dynamic_update_slice "
     "exponential exponential_minus_one floor imag is_finite log log_plus_one logistic maximum "
     "minimum multiply negate not or partition_id popcnt power real real_dynamic_slice remainder "
     "replica_id reshape round_nearest_afz round_nearest_even rsqrt shift_left "
     "shift_right_arithmetic shift_right_logical sign sine sqrt subtract tan tanh "
     "uniform_dequantize uniform_quantize xor",
     [](OpReader &in) { in.operands().types(); }},
    {"broadcast",
     [](OpReader &in) { in.operands().key("sizes").integers("broadcast_sizes").types(); }},
    {"broadcast_in_dim dynamic_broadcast_in_dim",
     [](OpReader &in) { in.operands().key("dims").integers("broadcast_dimensions").types(); }},
    {"cholesky",
     [](OpReader &in) {
       if (in.operands().acceptKey("lower"))
         in.attribute("lower");
       in.types();
     }},
    {"compare", readCompare},
    {"complex", [](OpReader &in) { in.operands().types(Shorthand::Complex); }},
    {"composite", [](OpReader &in) { in.string("name").operands().types(); }},
    {"concatenate get_dimension_size set_dimension_size",
     [](OpReader &in) { in.operands().key("dim").integer("dimension").types(); }},
    {"constant", readConstant},
    {"convolution", readConvolutionOp},
    {"custom_call",
     [](OpReader &in) { in.symbol("call_target_name").operandsInParentheses().types(); }},
    {"dot",
     [](OpReader &in) {
       readPrecision(in.operands());
       in.types();
     }},
    {"dot_general", readDotGeneral},
    {"dynamic_slice",
     [](OpReader &in) { in.operands().key("sizes").integers("slice_sizes").types(); }},
    {"einsum unary_einsum",
     [](OpReader &in) { in.operands().key("config").string("einsum_config").types(); }},
    {"fft",
     [](OpReader &in) {
       in.operands().key("type").enumeration("fft_type", "fft_type");
       in.key("length").integers("fft_length").types();
     }},
    {"get_tuple_element",
     [](OpReader &in) { in.operand().expect("[").integer("index", 32).expect("]").types(); }},
    {"iota dynamic_iota",
     [](OpReader &in) { in.operands().key("dim").integer("iota_dimension").types(); }},
    {"optimization_barrier", readBarrier},
    {"pad",
     [](OpReader &in) {
       in.operands()
           .key("low")
           .integers("edge_padding_low")
           .key("high")
           .integers("edge_padding_high");
       in.key("interior").integers("interior_padding").types();
     }},
    {"reduce", readReduce},
    {"reduce_precision", readReducePrecision},
    {"return", readReturn},
    {"reverse", [](OpReader &in) { in.operands().key("dims").integers("dimensions").types(); }},
    {"rng",
     [](OpReader &in) {
       in.operands()
           .key("distribution")
           .enumeration("rng_distribution", "rng_distribution")
           .types();
     }},
    {"rng_bit_generator",
     [](OpReader &in) {
       in.operands().key("algorithm").enumeration("rng_algorithm", "rng_algorithm").types();
     }},
    {"select", [](OpReader &in) { in.operands().types(Shorthand::Select); }},
    {"slice", readSlice},
    {"transpose", [](OpReader &in) { in.operands().key("dims").integers("permutation").types(); }},
    {"tuple", [](OpReader &in) { in.operands().types(Shorthand::Tuple); }},
    {"while", readWhile},
};

ArrayRef<OpSyntax> stablehloSyntax() { return table; }

} // namespace kerf::foreign
