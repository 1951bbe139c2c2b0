#include "Estimate/BufferCategories.h"

#include "kerf/Dialect/Scope.h"
#include "kerf/Runtime/Program.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

namespace {

/// The buffers of one op.
struct Access {
  Operation *op;
  SmallVector<BufferOp, 4> read, written;

  explicit Access(Operation *op) : op(op) {
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
      interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (effect.getValue())
        (isa<MemoryEffects::Write>(effect.getEffect()) ? written : read)
            .push_back(exec::bufferOf(effect.getValue()));
  }

  bool sends() const { return isa<exec::CollectiveOp, exec::ExchangeOp>(op); }
};

class Sorter {
public:
  explicit Sorter(exec::ProgramOp program) {
    const bool decodes = program->getParentOp()->hasAttr(rt::decoding::lengthAttribute);
    for (BufferOp buffer : program.getOps<BufferOp>())
      purposes[buffer] = {holdingOf(buffer.getRole(), decodes), buffer.getName().value_or("")};
    for (exec::KernelOp kernel : cast<ModuleOp>(program->getParentOp()).getOps<exec::KernelOp>())
      if (kernel.getRow() == 0)
        rowless.insert(kernel.getSymNameAttr());
    program.getBody()->walk([&](Operation *op) {
      if (op->getNumOperands() > 0 && !isa<exec::ViewOp>(op))
        accesses.emplace_back(op);
    });
    followWeights();
    followGradients();
    findStaging();
  }

  DenseMap<BufferOp, Purpose> purposes;

private:
  static BufferCategory holdingOf(BufferRole role, bool decodes) {
    return role == BufferRole::Parameter           ? BufferCategory::Parameters
           : role == BufferRole::Gradient          ? BufferCategory::Gradients
           : role == BufferRole::State && !decodes ? BufferCategory::OptimizerState
                                                   : BufferCategory::Activations;
  }
  static bool isScratch(BufferOp buffer) { return buffer.getRole() == BufferRole::Scratch; }

  void followWeights() {
    for (const Access &access : accesses) {
      bool readsWeights = false, readsOthers = false, isGathered = access.sends();
      for (BufferOp buffer : access.read) {
        const BufferCategory category = purposes[buffer].category;
        isGathered |= category == BufferCategory::Communication;
        if (category == BufferCategory::Parameters || category == BufferCategory::Communication)
          readsWeights = true;
        else if (buffer.getRole() != BufferRole::Rank && buffer.getRole() != BufferRole::Literal)
          readsOthers = true;
      }
      for (BufferOp buffer : access.written) {
        Purpose &purpose = purposes[buffer];
        if (purpose.name.empty())
          purpose.name = scopeOf(access.op).label();
        if (readsWeights && !readsOthers && isScratch(buffer))
          purpose.category =
              isGathered ? BufferCategory::Communication : BufferCategory::Parameters;
      }
    }
  }

  /// A product or a reduction makes a weight's gradient. What follows only casts, adds and moves
  /// it.
  void followGradients() {
    DenseMap<BufferOp, SmallVector<const Access *, 1>> carriers;
    for (const Access &access : accesses)
      if (isa<exec::LaunchOp, exec::CollectiveOp>(access.op))
        for (BufferOp buffer : access.written)
          carriers[buffer].push_back(&access);
    // A kernel with rows may have a cast fused into it.
    auto carries = [&](const Access &access, BufferOp from, BufferOp to) {
      auto launch = dyn_cast<exec::LaunchOp>(access.op);
      return !launch || rowless.contains(launch.getKernelAttr().getAttr()) ||
             from.getType().getShape() == to.getType().getShape();
    };
    SmallVector<BufferOp> found;
    for (const auto &[buffer, purpose] : purposes)
      if (purpose.category == BufferCategory::Gradients)
        found.push_back(buffer);
    while (!found.empty()) {
      const BufferOp gradient = found.pop_back_val();
      for (const Access *access : carriers.lookup(gradient))
        for (BufferOp buffer : access->read)
          if (isScratch(buffer) && purposes[buffer].category == BufferCategory::Activations &&
              carries(*access, buffer, gradient)) {
            purposes[buffer].category = BufferCategory::Gradients;
            found.push_back(buffer);
          }
    }
  }

  void findStaging() {
    DenseMap<BufferOp, bool> isOnlySent;
    for (const Access &access : accesses)
      for (BufferOp buffer : access.read)
        isOnlySent.try_emplace(buffer, true).first->second &= access.sends();
    for (auto [buffer, isStaged] : isOnlySent)
      if (isStaged && isScratch(buffer))
        purposes[buffer].category = BufferCategory::Communication;
  }

  std::vector<Access> accesses;
  DenseSet<StringAttr> rowless;
};

} // namespace

DenseMap<BufferOp, Purpose> findPurposes(exec::ProgramOp program) {
  return Sorter(program).purposes;
}

} // namespace kerf
