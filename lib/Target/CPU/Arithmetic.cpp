// The scalar ops of a kernel as LLVM instructions. No fast-math flag is ever set, so a point's
// result does not depend on its lane.

#include "LaneBuilder.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Exec.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kerf::cpu {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace Intrinsic = llvm::Intrinsic;

const llvm::StringMap<Instruction::BinaryOps> binaryOps = {
    {"arith.addf", Instruction::FAdd},  {"arith.subf", Instruction::FSub},
    {"arith.mulf", Instruction::FMul},  {"arith.divf", Instruction::FDiv},
    {"arith.remf", Instruction::FRem},  {"arith.addi", Instruction::Add},
    {"arith.subi", Instruction::Sub},   {"arith.muli", Instruction::Mul},
    {"arith.divsi", Instruction::SDiv}, {"arith.remsi", Instruction::SRem},
    {"arith.andi", Instruction::And},   {"arith.ori", Instruction::Or},
    {"arith.xori", Instruction::Xor},   {"arith.shli", Instruction::Shl},
    {"arith.shrsi", Instruction::AShr}, {"arith.shrui", Instruction::LShr}};

const llvm::StringMap<Instruction::CastOps> casts = {
    {"arith.extsi", Instruction::SExt},    {"arith.extui", Instruction::ZExt},
    {"arith.trunci", Instruction::Trunc},  {"arith.sitofp", Instruction::SIToFP},
    {"arith.uitofp", Instruction::UIToFP}, {"arith.bitcast", Instruction::BitCast}};

const llvm::StringMap<Intrinsic::ID> intrinsics = {
    {"arith.maximumf", Intrinsic::maximum},  {"arith.minimumf", Intrinsic::minimum},
    {"arith.maxsi", Intrinsic::smax},        {"arith.minsi", Intrinsic::smin},
    {"math.absf", Intrinsic::fabs},          {"math.sqrt", Intrinsic::sqrt},
    {"math.floor", Intrinsic::floor},        {"math.ceil", Intrinsic::ceil},
    {"math.roundeven", Intrinsic::roundeven}};

const llvm::StringMap<StringRef> libraryFunctions = {
    {"math.expm1", "expm1"}, {"math.log", "log"},    {"math.log1p", "log1p"}, {"math.tanh", "tanh"},
    {"math.erf", "erf"},     {"math.sin", "sin"},    {"math.cos", "cos"},     {"math.powf", "pow"},
    {"math.erfc", "erfc"},   {"math.atan2", "atan2"}};

const llvm::StringMap<CmpInst::Predicate> integerPredicates = {
    {"eq", CmpInst::ICMP_EQ},   {"ne", CmpInst::ICMP_NE},   {"slt", CmpInst::ICMP_SLT},
    {"sle", CmpInst::ICMP_SLE}, {"sgt", CmpInst::ICMP_SGT}, {"sge", CmpInst::ICMP_SGE},
    {"ult", CmpInst::ICMP_ULT}, {"ule", CmpInst::ICMP_ULE}, {"ugt", CmpInst::ICMP_UGT},
    {"uge", CmpInst::ICMP_UGE}};

const llvm::StringMap<CmpInst::Predicate> floatPredicates = {
    {"false", CmpInst::FCMP_FALSE}, {"oeq", CmpInst::FCMP_OEQ}, {"ogt", CmpInst::FCMP_OGT},
    {"oge", CmpInst::FCMP_OGE},     {"olt", CmpInst::FCMP_OLT}, {"ole", CmpInst::FCMP_OLE},
    {"one", CmpInst::FCMP_ONE},     {"ord", CmpInst::FCMP_ORD}, {"ueq", CmpInst::FCMP_UEQ},
    {"ugt", CmpInst::FCMP_UGT},     {"uge", CmpInst::FCMP_UGE}, {"ult", CmpInst::FCMP_ULT},
    {"ule", CmpInst::FCMP_ULE},     {"une", CmpInst::FCMP_UNE}, {"uno", CmpInst::FCMP_UNO},
    {"true", CmpInst::FCMP_TRUE}};

llvm::Type *shapedLike(llvm::Value *value, llvm::Type *element) {
  return value->getType()->getWithNewType(element);
}

llvm::Value *widen(LaneBuilder &b, llvm::Value *bits, Type from) {
  llvm::Type *wide = shapedLike(bits, b.getFloatTy());
  if (from.isF16())
    return b.CreateFPExt(b.CreateBitCast(bits, shapedLike(bits, b.getHalfTy())), wide);
  return b.CreateBitCast(b.CreateShl(b.CreateZExt(bits, shapedLike(bits, b.getInt32Ty())), 16),
                         wide);
}

/// bf16 is rounded with integer ops, since LLVM's own lowering calls a helper that may be missing.
llvm::Value *narrow(LaneBuilder &b, llvm::Value *value, Type to) {
  llvm::Type *stored = shapedLike(value, b.getInt16Ty());
  if (to.isF16())
    return b.CreateBitCast(b.CreateFPTrunc(value, shapedLike(value, b.getHalfTy())), stored);
  llvm::Value *bits = b.CreateBitCast(value, shapedLike(value, b.getInt32Ty()));
  llvm::Value *isOdd = b.CreateAnd(b.CreateLShr(bits, 16), 1);
  llvm::Value *half = b.CreateAdd(isOdd, llvm::ConstantInt::get(bits->getType(), 0x7fff));
  llvm::Value *rounded = b.CreateSelect(b.CreateFCmpUNO(value, value), b.CreateOr(bits, 0x400000),
                                        b.CreateAdd(bits, half));
  return b.CreateTrunc(b.CreateLShr(rounded, 16), stored);
}

llvm::Value *convertFloat(LaneBuilder &b, llvm::Value *value, Type from, Type to) {
  if (isHalf(from))
    value = widen(b, value, from);
  value = b.CreateFPCast(value, shapedLike(value, to.isF64() ? b.getDoubleTy() : b.getFloatTy()));
  return isHalf(to) ? narrow(b, value, to) : value;
}

llvm::Value *emitConstant(LaneBuilder &b, arith::ConstantOp op) {
  if (auto integer = dyn_cast<IntegerAttr>(op.getValue()))
    return b.getInt(integer.getValue());
  APFloat value = cast<FloatAttr>(op.getValue()).getValue();
  if (isHalf(op.getType()))
    return b.getInt(value.bitcastToAPInt());
  return llvm::ConstantFP::get(b.getContext(), value);
}

/// Squares and cubes are in every norm and GELU, and libmvec takes a negative base lane by lane.
llvm::Value *emitSmallPower(LaneBuilder &b, math::PowFOp op, llvm::Value *base) {
  APFloat exponent(0.0);
  if (!matchPattern(op.getRhs(), m_ConstantFloat(&exponent)))
    return nullptr;
  if (exponent.isExactlyValue(2))
    return b.CreateFMul(base, base);
  return exponent.isExactlyValue(3) ? b.CreateFMul(b.CreateFMul(base, base), base) : nullptr;
}

} // namespace

bool isArithmetic(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return !exec::computesInHalf(op) &&
         (binaryOps.contains(name) || casts.contains(name) || intrinsics.contains(name) ||
          libraryFunctions.contains(name) ||
          isa<arith::ConstantOp, arith::NegFOp, arith::SelectOp, arith::CmpIOp, arith::CmpFOp,
              arith::ExtFOp, arith::TruncFOp, arith::FPToSIOp, math::AbsIOp, math::ExpOp,
              math::RsqrtOp>(op));
}

llvm::Value *emitArithmetic(LaneBuilder &b, Operation *op, SmallVector<llvm::Value *> operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return emitConstant(b, constant);
  if (llvm::any_of(operands, LaneBuilder::isVector))
    for (llvm::Value *&operand : operands)
      operand = b.splat(operand);

  llvm::Value *x = operands.front(), *y = operands.back();
  Type resultType = op->getResult(0).getType();
  llvm::Type *result = shapedLike(x, b.typeOf(resultType));
  if (auto power = dyn_cast<math::PowFOp>(op))
    if (llvm::Value *product = emitSmallPower(b, power, x))
      return product;

  StringRef name = op->getName().getStringRef();
  if (auto found = binaryOps.find(name); found != binaryOps.end())
    return b.CreateBinOp(found->second, x, y);
  if (auto found = casts.find(name); found != casts.end())
    return b.CreateCast(found->second, x, result);
  if (auto found = intrinsics.find(name); found != intrinsics.end())
    return b.CreateIntrinsic(result, found->second, operands);
  if (auto found = libraryFunctions.find(name); found != libraryFunctions.end())
    return emitMathCall(b, found->second, operands);

  return TypeSwitch<Operation *, llvm::Value *>(op)
      .Case([&](arith::NegFOp) { return b.CreateFNeg(x); })
      .Case([&](arith::SelectOp) { return b.CreateSelect(x, operands[1], y); })
      .Case([&](arith::CmpIOp compare) {
        return b.CreateCmp(integerPredicates.at(stringifyEnum(compare.getPredicate())), x, y);
      })
      .Case([&](arith::CmpFOp compare) {
        return b.CreateCmp(floatPredicates.at(stringifyEnum(compare.getPredicate())), x, y);
      })
      .Case<arith::ExtFOp, arith::TruncFOp>(
          [&](auto) { return convertFloat(b, x, op->getOperand(0).getType(), resultType); })
      // The plain instruction is undefined out of range, and its result may become an address.
      .Case([&](arith::FPToSIOp) { return b.CreateIntrinsic(result, Intrinsic::fptosi_sat, {x}); })
      .Case([&](math::AbsIOp) { return b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse()); })
      .Case([&](math::ExpOp) { return emitExp(b, x); })
      .Case([&](math::RsqrtOp) {
        return b.CreateFDiv(llvm::ConstantFP::get(result, 1),
                            b.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
      })
      .DefaultUnreachable("not an op that isArithmetic accepts");
}

} // namespace kerf::cpu
