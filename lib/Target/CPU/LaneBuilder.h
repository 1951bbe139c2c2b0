// Builds the LLVM IR of a kernel's ops, for several points at once.

#ifndef KERF_LIB_TARGET_CPU_LANEBUILDER_H
#define KERF_LIB_TARGET_CPU_LANEBUILDER_H

#include "kerf/Dialect/Exec.h"

#include "llvm/IR/IRBuilder.h"

namespace kerf::cpu {

/// Where the lanes of a load or a store are: lane i is at element `first + i * stride + shift`.
struct Access {
  llvm::Value *buffer;
  llvm::Type *element; ///< In memory.
  llvm::Value *first;
  int64_t stride;
  llvm::Value *shift;     ///< May be null.
  llvm::Value *condition; ///< May be null.
};

/// A value is a vector of `width` lanes if they can differ, and otherwise a scalar. f16 and bf16
/// are held as the i16 of their bits.
class LaneBuilder : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  static constexpr int64_t widest = 128; ///< In lanes.

  static bool isVector(llvm::Value *value) { return value && value->getType()->isVectorTy(); }
  llvm::Value *splat(llvm::Value *value) {
    return isVector(value) ? value : CreateVectorSplat(width, value);
  }
  /// `value` with `count` lanes. Those that it lacks are `filler`.
  llvm::Value *resize(llvm::Value *value, unsigned count, llvm::Constant *filler);
  /// 0, 1, 2, ... as i64.
  llvm::Value *laneNumbers() {
    return CreateStepVector(llvm::FixedVectorType::get(getInt64Ty(), width));
  }

  /// Runs `body` for begin, begin + step, ... while below `end`.
  void loop(llvm::Value *begin, llvm::Value *end, int64_t step,
            function_ref<void(llvm::Value *)> body);
  void when(llvm::Value *condition, function_ref<void()> body);

  /// A variable that LLVM will keep in registers.
  llvm::AllocaInst *variable(llvm::Value *initial);
  llvm::Value *read(llvm::AllocaInst *slot) { return CreateLoad(slot->getAllocatedType(), slot); }

  llvm::Type *typeOf(Type type);
  llvm::Module &module() { return *GetInsertBlock()->getModule(); }

  /// Of the loop that is being built. The last, partial vector of a loop is built again with a
  /// smaller width, so there are no idle lanes to mask.
  unsigned width = 1;
};

/// Whether `op` is one of the `arith` and `math` ops that a kernel may hold, on such types.
bool isArithmetic(Operation *op);
llvm::Value *emitArithmetic(LaneBuilder &b, Operation *op, SmallVector<llvm::Value *> operands);

/// The C library's function `name`, in the precision and on the lanes of `operands`.
llvm::Value *emitMathCall(LaneBuilder &b, StringRef name, ArrayRef<llvm::Value *> operands);
llvm::Value *emitExp(LaneBuilder &b, llvm::Value *x);

llvm::Value *emitLoad(LaneBuilder &b, const Access &access);
void emitStore(LaneBuilder &b, const Access &access, llvm::Value *value);
/// Of the vector that lies `ahead` elements past that of `access`. It may be outside the buffer.
void emitPrefetch(LaneBuilder &b, const Access &access, int64_t ahead);

} // namespace kerf::cpu

#endif // KERF_LIB_TARGET_CPU_LANEBUILDER_H
