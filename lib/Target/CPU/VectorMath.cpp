// Transcendental functions: an inline exp for f32, and glibc's libmvec for the rest.

#include "LaneBuilder.h"

#include "kerf/Runtime/ExpSeries.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace kerf::cpu {
namespace {

/// The host's vector function ABI, whose names are _ZGV<isa>N<lanes><a 'v' per operand>_<name>.
class VectorLibrary {
public:
  VectorLibrary() : library(llvm::sys::DynamicLibrary::getPermanentLibrary("libmvec.so.1")) {
    llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
    if (llvm::Triple(llvm::sys::getProcessTriple()).getArch() == llvm::Triple::x86_64)
      isa = features.lookup("avx2") ? 'd' : 'b';
  }

  unsigned lanesOf(llvm::Type *element) const {
    return (isa == 'd' ? 256 : 128) / element->getScalarSizeInBits();
  }

  /// Empty if the library or the function is missing.
  std::string find(StringRef name, llvm::Type *element, unsigned numOperands) {
    std::string symbol = llvm::formatv("_ZGV{0}N{1}{2}_{3}", isa, lanesOf(element),
                                       std::string(numOperands, 'v'), name);
    return isa && library.getAddressOfSymbol(symbol.c_str()) ? symbol : "";
  }

private:
  llvm::sys::DynamicLibrary library;
  char isa = 0;
};

llvm::Value *call(LaneBuilder &b, StringRef symbol, ArrayRef<llvm::Value *> operands) {
  llvm::Type *type = operands.front()->getType();
  auto *signature =
      llvm::FunctionType::get(type, SmallVector<llvm::Type *>(operands.size(), type), false);
  llvm::CallInst *result =
      b.CreateCall(b.module().getOrInsertFunction(symbol, signature), operands);
  result->setDoesNotAccessMemory();
  result->setDoesNotThrow();
  return result;
}

} // namespace

llvm::Value *emitMathCall(LaneBuilder &b, StringRef name, ArrayRef<llvm::Value *> operands) {
  static VectorLibrary library;
  llvm::Type *element = operands.front()->getType()->getScalarType();
  std::string scalar = name.str() + (element->isFloatTy() ? "f" : "");
  if (!LaneBuilder::isVector(operands.front()))
    return call(b, scalar, operands);

  std::string vector = library.find(scalar, element, operands.size());
  unsigned lanes = vector.empty() ? 1 : library.lanesOf(element);
  llvm::Value *result = llvm::PoisonValue::get(operands.front()->getType());
  for (unsigned first = 0; first < b.width; first += lanes) {
    // Spare lanes repeat the last one, which cannot send the call down a slower path.
    SmallVector<int> taken;
    for (unsigned lane = first; lane < first + lanes; ++lane)
      taken.push_back(std::min(lane, b.width - 1));
    auto pieces = llvm::map_to_vector(operands, [&](llvm::Value *operand) {
      return vector.empty() ? b.CreateExtractElement(operand, first)
                            : b.CreateShuffleVector(operand, taken);
    });
    if (vector.empty()) {
      result = b.CreateInsertElement(result, call(b, scalar, pieces), first);
      continue;
    }
    SmallVector<int> merged;
    for (unsigned lane = 0; lane < b.width; ++lane)
      merged.push_back(lane < first ? lane : b.width + lane - first);
    llvm::Value *piece =
        b.resize(call(b, vector, pieces), b.width, llvm::PoisonValue::get(element));
    result = b.CreateShuffleVector(result, piece, merged);
  }
  return result;
}

/// Softmax and sigmoid live on exp, and masks feed it -inf, which libmvec takes lane by lane.
llvm::Value *emitExp(LaneBuilder &b, llvm::Value *x) {
  llvm::Type *floats = x->getType();
  if (!floats->getScalarType()->isFloatTy())
    return emitMathCall(b, "exp", x);
  llvm::Type *integers = floats->getWithNewType(b.getInt32Ty());
  auto number = [&](float value) { return llvm::ConstantFP::get(floats, value); };
  auto multiplyAdd = [&](llvm::Value *p, llvm::Value *q, llvm::Value *r) {
    return b.CreateIntrinsic(floats, llvm::Intrinsic::fmuladd, {p, q, r});
  };

  // Below -104 the result is 0, and at 89 it has overflowed. A NaN passes both tests.
  llvm::Value *vanishes = b.CreateFCmpOLT(x, number(-104));
  x = b.CreateSelect(b.CreateFCmpOGT(x, number(89)), number(89), x);
  x = b.CreateSelect(vanishes, number(0), x);

  using namespace rt::exp_series;
  llvm::Value *rounded = multiplyAdd(x, number(std::numbers::log2e), number(rounder));
  llvm::Value *n = b.CreateFSub(rounded, number(rounder));
  llvm::Value *r = multiplyAdd(n, number(-ln2High), x);
  r = multiplyAdd(n, number(-ln2Low), r);
  llvm::Value *result = number(leading);
  for (float coefficient : coefficients)
    result = multiplyAdd(result, r, number(coefficient));

  // 2^n is applied in two halves, since it need not be a normal float itself.
  llvm::Value *exponent =
      b.CreateSub(b.CreateBitCast(rounded, integers), b.CreateBitCast(number(rounder), integers));
  llvm::Value *half = b.CreateAShr(exponent, 1);
  for (llvm::Value *part : {half, b.CreateSub(exponent, half)}) {
    llvm::Value *biased = b.CreateAdd(part, llvm::ConstantInt::get(integers, 127));
    result = b.CreateFMul(result, b.CreateBitCast(b.CreateShl(biased, 23), floats));
  }
  return b.CreateSelect(vanishes, number(0), result);
}

} // namespace kerf::cpu
