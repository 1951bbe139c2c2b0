// Control flow, loads and stores.

#include "LaneBuilder.h"

#include "llvm/IR/Module.h"

namespace kerf::cpu {
namespace {

/// What a load reads where its condition is false: choosing the address needs no branch.
llvm::Value *zeros(LaneBuilder &b) {
  constexpr int64_t bytes = LaneBuilder::widest * sizeof(double);
  auto *type = llvm::ArrayType::get(b.getInt8Ty(), bytes);
  return b.module().getOrInsertGlobal("zeros", type, [&] {
    auto *block = new llvm::GlobalVariable(b.module(), type, /*isConstant=*/true,
                                           llvm::GlobalValue::PrivateLinkage,
                                           llvm::Constant::getNullValue(type), "zeros");
    block->setAlignment(llvm::Align(64));
    return block;
  });
}

llvm::Align alignmentOf(const Access &access) {
  return llvm::Align(access.element->getScalarSizeInBits() / 8);
}

llvm::Value *laneOf(LaneBuilder &b, llvm::Value *value, unsigned lane) {
  return LaneBuilder::isVector(value) ? b.CreateExtractElement(value, lane) : value;
}

/// Not `inbounds`: the address of a lane whose condition is false may be anywhere.
llvm::Value *addressOf(LaneBuilder &b, const Access &access, unsigned lane) {
  llvm::Value *index = access.first;
  if (access.shift)
    index = b.CreateAdd(index, laneOf(b, access.shift, lane));
  llvm::Value *first = b.CreateGEP(access.element, access.buffer, index);
  return b.CreateConstGEP1_64(access.element, first, lane * access.stride);
}

llvm::Value *loadFrom(LaneBuilder &b, const Access &access, unsigned lane, llvm::Type *type) {
  llvm::Value *address = addressOf(b, access, lane);
  if (access.condition)
    address = b.CreateSelect(laneOf(b, access.condition, lane), address, zeros(b));
  return b.CreateAlignedLoad(type, address, alignmentOf(access));
}

void storeLanes(LaneBuilder &b, const Access &access, llvm::Value *value) {
  llvm::Align alignment = alignmentOf(access);
  if (access.stride == 1) {
    b.CreateAlignedStore(b.splat(value), addressOf(b, access, 0), alignment);
    return;
  }
  for (unsigned lane = 0; lane < (access.stride == 0 ? 1 : b.width); ++lane)
    b.CreateAlignedStore(laneOf(b, value, lane), addressOf(b, access, lane), alignment);
}

void storeSomeLanes(LaneBuilder &b, const Access &access, llvm::Value *value) {
  llvm::Align alignment = alignmentOf(access);
  llvm::Value *address = addressOf(b, access, 0);
  if (access.stride == 1) {
    b.CreateMaskedStore(b.splat(value), address, alignment, access.condition);
  } else if (access.stride > 1) {
    llvm::Value *steps = b.CreateMul(b.laneNumbers(), b.splat(b.getInt64(access.stride)));
    b.CreateMaskedScatter(b.splat(value), b.CreateGEP(access.element, address, steps), alignment,
                          access.condition);
  } else {
    // All lanes aim at one element, as in an index check, and any of them may win.
    llvm::Value *chosen = b.CreateBitCast(access.condition, b.getIntNTy(b.width));
    b.when(b.CreateIsNotNull(chosen), [&] {
      llvm::Value *lane = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, chosen, b.getTrue());
      b.CreateAlignedStore(b.CreateExtractElement(b.splat(value), lane), address, alignment);
    });
  }
}

} // namespace

llvm::Value *LaneBuilder::resize(llvm::Value *value, unsigned count, llvm::Constant *filler) {
  unsigned present = cast<llvm::FixedVectorType>(value->getType())->getNumElements();
  if (present == count)
    return value;
  SmallVector<int> lanes;
  for (unsigned lane = 0; lane < count; ++lane)
    lanes.push_back(std::min(lane, present));
  return CreateShuffleVector(value, CreateVectorSplat(present, filler), lanes);
}

void LaneBuilder::loop(llvm::Value *begin, llvm::Value *end, int64_t step,
                       function_ref<void(llvm::Value *)> body) {
  llvm::BasicBlock *before = GetInsertBlock();
  auto *repeated = llvm::BasicBlock::Create(Context, "loop", before->getParent());
  auto *after = llvm::BasicBlock::Create(Context, "done");
  CreateCondBr(CreateICmpSLT(begin, end), repeated, after);

  SetInsertPoint(repeated);
  llvm::PHINode *index = CreatePHI(getInt64Ty(), 2);
  index->addIncoming(begin, before);
  body(index);
  llvm::Value *next = CreateNSWAdd(index, getInt64(step));
  index->addIncoming(next, GetInsertBlock());
  CreateCondBr(CreateICmpSLT(next, end), repeated, after);
  after->insertInto(before->getParent());
  SetInsertPoint(after);
}

void LaneBuilder::when(llvm::Value *condition, function_ref<void()> body) {
  llvm::Function *function = GetInsertBlock()->getParent();
  auto *taken = llvm::BasicBlock::Create(Context, "then", function);
  auto *after = llvm::BasicBlock::Create(Context, "done");
  CreateCondBr(condition, taken, after);
  SetInsertPoint(taken);
  body();
  CreateBr(after);
  after->insertInto(function);
  SetInsertPoint(after);
}

llvm::AllocaInst *LaneBuilder::variable(llvm::Value *initial) {
  llvm::BasicBlock &entry = GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst *slot =
      llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType());
  CreateStore(initial, slot);
  return slot;
}

llvm::Type *LaneBuilder::typeOf(Type type) {
  return type.isF32()   ? getFloatTy()
         : type.isF64() ? getDoubleTy()
                        : getIntNTy(type.getIntOrFloatBitWidth());
}

llvm::Value *emitLoad(LaneBuilder &b, const Access &access) {
  bool isShifted = LaneBuilder::isVector(access.shift);
  bool isMasked = LaneBuilder::isVector(access.condition);
  if (access.stride == 0 && !isShifted && !isMasked)
    return loadFrom(b, access, 0, access.element);

  auto *type = llvm::FixedVectorType::get(access.element, b.width);
  llvm::Value *result = llvm::Constant::getNullValue(type);
  if (access.stride == 1 && !isShifted) {
    if (!isMasked)
      return loadFrom(b, access, 0, type);
    // AVX2 masks only these widths. For the others LLVM would branch on every lane.
    if (access.element->getScalarSizeInBits() >= 32)
      return b.CreateMaskedLoad(type, addressOf(b, access, 0), alignmentOf(access),
                                access.condition, result);
  }
  for (unsigned lane = 0; lane < b.width; ++lane)
    result = b.CreateInsertElement(result, loadFrom(b, access, lane, access.element), lane);
  return result;
}

void emitStore(LaneBuilder &b, const Access &access, llvm::Value *value) {
  if (!access.condition)
    storeLanes(b, access, value);
  else if (LaneBuilder::isVector(access.condition))
    storeSomeLanes(b, access, value);
  else
    b.when(access.condition, [&] { storeLanes(b, access, value); });
}

void emitPrefetch(LaneBuilder &b, const Access &access, int64_t ahead) {
  constexpr int64_t lineBytes = 64, nearBytes = 4096;
  const int64_t width = access.element->getScalarSizeInBits() / 8;
  // What is far ahead stops at the second-level cache, and leaves the first to the current row.
  const int locality = ahead * width <= nearBytes ? 3 : 2;
  for (unsigned lane = 0; lane < b.width; lane += lineBytes / width)
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, b.getPtrTy(),
                      {b.CreateConstGEP1_64(access.element, addressOf(b, access, lane), ahead),
                       /*write=*/b.getInt32(0), b.getInt32(locality), /*data=*/b.getInt32(1)});
}

} // namespace kerf::cpu
