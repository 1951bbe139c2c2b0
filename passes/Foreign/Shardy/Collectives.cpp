#include "Collectives.h"

#include "DeviceGroups.h"

#include "kerf/Support/Formatting.h"

namespace kerf::foreign {

static StringRef mnemonicOf(Operation *op) { return op->getName().stripDialect(); }

bool speaksOfDevices(Operation *op) {
  return op->getName().getDialectNamespace() == "stablehlo" &&
         llvm::is_contained({"all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                             "collective_permute", "collective_broadcast", "partition_id",
                             "replica_id"},
                            mnemonicOf(op));
}

/// Without a channel, an op's ids are those of replicas, of which there is one.
static bool hasChannel(Operation *op) {
  const std::optional<Fields> channel = readFields(op->getAttr("channel_handle"), "channel_handle");
  return channel && channel->integer("handle") > 0;
}

/// The rows of a matrix of ids, as positions.
static Result<Groups> readRows(Operation *op, StringRef name, const DeviceMesh &mesh) {
  auto ids = op->getAttrOfType<DenseIntElementsAttr>(name);
  const int64_t devices = mesh.mesh.numRanks();
  if (!ids || ids.getType().getRank() != 2 || !ids.getElementType().isInteger(64) ||
      ids.size() > 2 * devices)
    return Error{quote(name) + " is not a matrix of ids of the mesh's " + std::to_string(devices) +
                 " devices"};
  const Integers positions = mesh.positions();
  Groups rows;
  for (auto [at, number] : llvm::enumerate(ids.getValues<APInt>())) {
    const int64_t id = number.getSExtValue();
    if (id < 0 || id >= devices)
      return Error{quote(name) + " has the device " + std::to_string(id) + ", but there are " +
                       std::to_string(devices),
                   "make the groups one size, of devices of the module's 'sdy.mesh'"};
    if (at % ids.getType().getDimSize(1) == 0)
      rows.emplace_back();
    rows.back().push_back(positions[id]);
  }
  return rows;
}

static Result<Groups> readGroups(Operation *op, const DeviceMesh &mesh) {
  KERF_LET(groups, readRows(op, "replica_groups", mesh));
  if (!hasChannel(op))
    return groupsAlong(mesh.mesh, {});
  const bool namesDevices =
      op->hasAttr("use_global_device_ids") ||
      llvm::is_contained({"all_to_all", "collective_broadcast"}, mnemonicOf(op));
  if (groups.empty() || !namesDevices)
    return Groups{mesh.positions()};
  BitVector isSeen(mesh.mesh.numRanks());
  for (const Integers &group : groups)
    for (int64_t position : group) {
      if (isSeen[position])
        return Error{"'replica_groups' has a device twice"};
      isSeen.set(position);
    }
  if (!isSeen.all() && mnemonicOf(op) != "collective_broadcast")
    return Error{"'replica_groups' leaves out some devices", "put each device in one group"};
  return groups;
}

/// For the ops to which the order within a group means nothing. Devices in no group form more.
static Groups unordered(Groups groups, const Mesh &mesh) {
  BitVector isLeft(mesh.numRanks(), true);
  for (Integers &group : groups) {
    llvm::sort(group);
    for (int64_t position : group)
      isLeft.reset(position);
  }
  for (unsigned position : isLeft.set_bits()) {
    if (groups.back().size() == groups.front().size())
      groups.emplace_back();
    groups.back().push_back(position);
  }
  return groups.back().size() == groups.front().size() ? groups : Groups();
}

static bool ignoresOrder(Operation *op) {
  return llvm::is_contained({"all_reduce", "collective_broadcast"}, mnemonicOf(op));
}

Axes partsFor(Operation *region, const DeviceMesh &mesh) {
  SmallVector<std::optional<Axes>> wanted;
  region->walk([&](Operation *op) {
    if (!speaksOfDevices(op) || !op->hasAttr("replica_groups"))
      return;
    // An error is reported when the op is converted.
    Result<Groups> groups = readGroups(op, mesh);
    if (groups.ok() && ignoresOrder(op))
      *groups = unordered(*groups, mesh.mesh);
    if (groups.ok() && !groups->empty())
      wanted.push_back(axesOfGroups(mesh.mesh, *groups));
  });
  return cutAxes(mesh.mesh, wanted);
}

namespace {

class Collective {
public:
  Collective(Operation *op, BatchBuilder &builder)
      : op(op), builder(builder), b(builder.b), mesh(builder.mesh), parts(builder.manual.parts),
        seed(seedFor(op, mnemonicOf(op))) {}

  Result<Batch> identify(Type element) {
    const bool isReplica = mnemonicOf(op) == "replica_id";
    if (!isReplica && parts.empty() && mesh.numRanks() > 1)
      return outsideManualAxes();
    auto digit = op->getAttrOfType<DenseI64ArrayAttr>(digitAttribute);
    const bool isDigit = digit && digit.size() == 2 && digit[0] > 0 && digit[1] > 0;
    const Batch ids = builder.table([&](int64_t position) {
      const int64_t id = isReplica ? 0 : builder.manual.mesh->idAt(position);
      return isDigit ? id / digit[0] % digit[1] * digit[0] : id;
    });
    return Batch{b.cast(ids.value, element), ids.axes};
  }

  Result<Batch> permute(const Batch &x) {
    KERF_LET(pairs, readRows(op, "source_target_pairs", *builder.manual.mesh));
    if (!hasChannel(op))
      return pairs.empty() ? builder.keepOn(x, [](int64_t) { return false; }) : x;
    Integers sources(mesh.numRanks(), -1);
    BitVector sends(mesh.numRanks());
    for (const Integers &pair : pairs) {
      if (pair.size() != 2 || sends[pair[0]] || sources[pair[1]] >= 0)
        return Error{"'source_target_pairs' needs pairs in which no source or target repeats"};
      sends.set(pair[0]);
      sources[pair[1]] = pair[0];
    }
    return route(x, sources);
  }

  Result<Batch> inGroups(Batch x, Type element) {
    KERF_LET(groups, readGroups(op, *builder.manual.mesh));
    if (mnemonicOf(op) == "collective_broadcast")
      return broadcast(x, groups);
    x.value = b.cast(x.value, element);
    return along(x, ignoresOrder(op) ? unordered(groups, mesh) : groups);
  }

private:
  Error outsideManualAxes() const {
    return {quote(op->getName().getStringRef()) + " works across devices along an axis that is not "
                                                  "manual here",
            "call it inside a shard_map that names the axis"};
  }

  /// Each device gets the value of the device at its source, or zeros for -1.
  Result<Batch> route(const Batch &x, ArrayRef<int64_t> sources) {
    auto matters = [&](Axis axis) {
      return llvm::any_of(llvm::seq(mesh.numRanks()), [&](int64_t position) {
        const int64_t offset = mesh.coordinate(axis, position) * mesh.rankStride(axis),
                      first = sources[position - offset];
        return first < 0 ? sources[position] >= 0
                         : sources[position] != first + offset || mesh.coordinate(axis, first) != 0;
      });
    };
    for (unsigned index : llvm::seq(mesh.numAxes()))
      if (!overlaps(parts, mesh.axis(index)) && matters(mesh.axis(index)))
        return outsideManualAxes();
    const Axes axes = llvm::filter_to_vector<2>(parts, matters);
    if (axes.empty())
      return sources[0] < 0 ? builder.keepOn(x, [](int64_t) { return false; }) : x;
    // The members that receive nothing are paired with those that send nothing.
    Integers members(numPieces(axes), -1);
    BitVector isIdle(members.size(), true);
    for (auto [member, own] : llvm::enumerate(members))
      if (const int64_t source = sources[positionOf(mesh, axes, int64_t(member))]; source >= 0)
        isIdle.reset(own = memberAt(mesh, axes, source));
    int idle = -1;
    for (int64_t &own : members)
      own = own >= 0 ? own : idle = isIdle.find_first_in(idle + 1, isIdle.size());
    const Batch all = builder.arrange(x, unionOf(axes, x.axes));
    Value moved = dist::RouteOp::create(
        builder.ops, b.location, all.value.getType(), all.value,
        llvm::to_vector(llvm::seq(std::ssize(axes))), members,
        builder.ops.getStringAttr(seed.getName() + " sends each rank's value to another"));
    const Batch pinned = builder.pin({moved, all.axes}, seed);
    return isIdle.none()
               ? pinned
               : builder.keepOn(pinned, [&](int64_t position) { return sources[position] >= 0; });
  }

  Result<Batch> along(const Batch &x, Groups groups) {
    const std::optional<Axes> regular = axesOfGroups(mesh, groups);
    if (const std::optional<Axes> axes = regular ? inParts(*regular, parts) : std::nullopt)
      return alongAxes(x, *axes);

    // Groups that are along no axes trade places with as many that are.
    Axes axes;
    for (Axis part : llvm::reverse(parts))
      if (std::ssize(groups[0]) / numPieces(axes) % part.size == 0)
        axes.insert(axes.begin(), part);
    if (numPieces(axes) != std::ssize(groups[0]))
      return outsideManualAxes();
    Groups places = groupsAlong(mesh, axes);
    auto key = [&](const Integers &group) {
      return std::pair(group[0] - positionOf(mesh, parts, memberAt(mesh, parts, group[0])),
                       group[0]);
    };
    std::ranges::sort(groups, {}, key);
    std::ranges::sort(places, {}, key);
    Integers there(mesh.numRanks()), back(mesh.numRanks());
    for (auto [group, place] : llvm::zip_equal(groups, places))
      for (auto [from, to] : llvm::zip_equal(group, place)) {
        there[to] = from;
        back[from] = to;
      }
    KERF_LET(moved, route(x, there));
    KERF_LET(result, alongAxes(moved, axes));
    return route(result, back);
  }

  /// For each local dimension of `x`, no axes, except for the one that the attribute names.
  Result<SmallVector<Axes>> onDim(const Batch &x, StringRef name, const Axes &axes, bool cuts) {
    auto number = op->getAttrOfType<IntegerAttr>(name);
    const ArrayRef<int64_t> shape = x.localShape();
    const uint64_t dim = number ? number.getValue().getLimitedValue() : shape.size();
    if (dim >= shape.size() || (cuts && !dividesEvenly(shape[dim], axes)))
      return Error{
          quote(name) + " must name a dimension of the operand" +
          (cuts ? " that a group of " + std::to_string(numPieces(axes)) + " divides" : "")};
    SmallVector<Axes> dims(shape.size());
    dims[dim] = axes;
    return dims;
  }

  /// Brings the dimensions of `axes` to every rank, and then joins them with a local one. Where
  /// `dealt` cuts another by the same axes, each rank gets only its block of that.
  Batch exchange(const Batch &x, const Axes &axes, ArrayRef<Axes> joined, ArrayRef<Axes> dealt) {
    const Axes others = without(x.axes, axes);
    Batch all{builder.arrange(x, unionOf(others, axes)).value, others};
    if (!dealt.empty()) {
      SmallVector<Axes> dims(axes.size());
      llvm::append_range(dims, dealt);
      all = builder.deal(all, dims);
    }
    const Batch pinned = builder.pin(all, seed, axes);
    // The dimensions of the senders stand for no rank any more, so they get axes of no mesh.
    auto sender = [](Axis axis) {
      return Axis{axis.index + Mesh::maxAxes, axis.size, axis.stride};
    };
    SmallVector<Axes> dims(joined);
    for (Axes &own : dims)
      llvm::transform(own, own.begin(), sender);
    return builder.collect({pinned.value, unionOf(pinned.axes, llvm::map_to_vector(axes, sender))},
                           dims);
  }

  Result<Batch> alongAxes(const Batch &x, const Axes &axes) {
    if (mnemonicOf(op) == "collective_broadcast")
      return builder.pin(builder.sum(x, axes), seed, axes);
    if (mnemonicOf(op) == "all_gather") {
      KERF_LET(joined, onDim(x, "all_gather_dim", axes, false));
      return exchange(x, axes, joined, {});
    }
    if (mnemonicOf(op) == "all_to_all") {
      KERF_LET(joined, onDim(x, "concat_dimension", axes, false));
      KERF_LET(dealt, onDim(x, "split_dimension", axes, true));
      return exchange(x, axes, joined, dealt);
    }
    KERF_LET(reduced, reduceAcross(op->getRegions(), builder, x, axes));
    if (mnemonicOf(op) == "all_reduce")
      return builder.pin(reduced, seed, axes);
    KERF_LET(dealt, onDim(x, "scatter_dimension", axes, true));
    return builder.pin(builder.deal(reduced, dealt), seed, axes);
  }

  /// A sum in which all members but the first have zeros.
  Result<Batch> broadcast(const Batch &x, const Groups &groups) {
    BitVector sends(mesh.numRanks());
    for (const Integers &group : groups)
      sends.set(group[0]);
    const Groups all = unordered(groups, mesh);
    if (all.empty())
      return Error{"the size of the groups does not divide the number of devices",
                   "use a collective_permute"};
    return along(builder.keepOn(x, [&](int64_t position) { return sends[position]; }), all);
  }

  Operation *op;
  BatchBuilder &builder;
  TensorBuilder &b;
  const Mesh &mesh;
  const Axes &parts;
  dist::SeedAttr seed;
};

} // namespace

Status convertCollective(Operation *op, BatchBuilder &builder, Batches &batches) {
  const bool isId = mnemonicOf(op).ends_with("_id");
  auto isTensor = llvm::IsaPred<RankedTensorType>;
  if ((isId ? 1 : op->getNumOperands()) != op->getNumResults() ||
      !llvm::all_of(op->getOperandTypes(), isTensor) ||
      !llvm::all_of(op->getResultTypes(), isTensor))
    return Error{quote(op->getName().getStringRef()) + " has the wrong operands or results"};
  Collective collective(op, builder);
  for (OpResult result : op->getResults()) {
    if (typeOf(result).getNumElements() == 0)
      continue;
    const Batch x = isId ? Batch() : batches.of(op->getOperand(result.getResultNumber()));
    KERF_LET(batch, isId ? collective.identify(elementTypeOf(result))
                    : mnemonicOf(op) == "collective_permute"
                        ? collective.permute(x)
                        : collective.inGroups(x, elementTypeOf(result)));
    KERF_TRY(batches.replace(result, batch));
  }
  return {};
}

} // namespace kerf::foreign
