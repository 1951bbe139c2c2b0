// Counter-based generators, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
//
// JAX's default generator arrives as plain arithmetic. These are for the `rbg` keys, and lay out
// their counters as XLA does on a CPU, so the bits are the same there.

#include "Bits.h"
#include "Node.h"

#include "kerf/Support/Formatting.h"

namespace kerf::hlo {

using enum Function;

static Tensor lowWord(const Tensor &x) {
  return x ? convert(x, IntegerType::get(&x.builder().context(), 32)) : x;
}
static Tensor highWord(const Tensor &x) { return lowWord(apply(Ushr, {x, 32})); }
static Tensor wide(const Tensor &x) { return x ? zeroExtend(x, x.builder().i64()) : x; }
static Tensor joined(const Tensor &low, const Tensor &high) {
  return wide(low) | apply(Shl, {wide(high), 32});
}

static Tensors threefry(const Tensor &key0, const Tensor &key1, Tensor x, Tensor y) {
  constexpr int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const Tensor keys[] = {key0, key1, apply(Xor, {apply(Xor, {key0, key1}), 0x1bd11bda})};
  x = x + keys[0];
  y = y + keys[1];
  for (int group = 1; group <= 5; ++group) {
    for (int bits : rotations[(group - 1) % 2]) {
      x = x + y;
      y = apply(Xor, {x, apply(Shl, {y, bits}) | apply(Ushr, {y, 32 - bits})});
    }
    x = x + keys[group % 3];
    y = y + keys[(group + 1) % 3] + group;
  }
  return {x, y};
}

static Tensors philox(Tensor key0, Tensor key1, Tensors x) {
  for (int round = 0; round < 10; ++round) {
    const Tensor first = wide(x[0]) * int64_t{0xd2511f53},
                 second = wide(x[2]) * int64_t{0xcd9e8d57};
    x = {apply(Xor, {apply(Xor, {highWord(second), x[1]}), key0}), lowWord(second),
         apply(Xor, {apply(Xor, {highWord(first), x[3]}), key1}), lowWord(first)};
    key0 = key0 + int64_t{0x9e3779b9};
    key1 = key1 + int64_t{0xbb67ae85};
  }
  return x;
}

/// Puts the words side by side along a new dimension after `dim`, and merges the two.
static Tensor interleave(Tensors words, int64_t dim) {
  for (Tensor &word : words)
    word = unsqueeze(word, dim + 1);
  return flatten(concat(words, dim + 1), dim, dim + 1);
}

/// `state` is the key and the counter, which this advances.
static Tensor drawThreefry(MutableArrayRef<Tensor> state, ArrayRef<int64_t> wanted, bool isWide) {
  // Each counter gives two words, which are neighbours along the first even or the largest size.
  Shape shape = wanted.empty() ? Shape{1} : Shape(wanted);
  int64_t *halved = llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  halved = halved != shape.end() ? halved : llvm::max_element(shape);
  const int64_t dim = halved - shape.begin(), size = *halved;
  *halved = isWide ? size : (size + 1) / 2;
  const int64_t count = boundedProduct(shape);
  const Tensor counters = reshape(state[0].builder().arange(count), shape) + state[1];
  const Tensors words =
      threefry(lowWord(state[0]), highWord(state[0]), lowWord(counters), highWord(counters));
  state[1] = state[1] + count;
  return isWide ? joined(words[0], words[1]) : slice(interleave(words, dim), dim, 0, size);
}

/// The counter has 128 bits. In a state of two numbers, its high half is the key.
static Tensor drawPhilox(MutableArrayRef<Tensor> state, ArrayRef<int64_t> shape, bool isWide) {
  const int64_t size = boundedProduct(shape), count = llvm::divideCeilSigned(size, isWide ? 2 : 4);
  auto advance = [&](const Operand &steps) {
    const Tensor low = state[1] + steps, &high = state[state.size() == 3 ? 2 : 0];
    return Tensors{low, where(orderKey(low, true) < orderKey(state[1], true), high + 1, high)};
  };
  const Tensors counter = advance(state[0].builder().arange(count));
  Tensors words = philox(
      lowWord(state[0]), highWord(state[0]),
      {lowWord(counter[0]), highWord(counter[0]), lowWord(counter[1]), highWord(counter[1])});
  if (isWide)
    words = {joined(words[0], words[1]), joined(words[2], words[3])};
  llvm::copy(ArrayRef(advance(count)).take_front(state.size() - 1), state.begin() + 1);
  return slice(interleave(words, 0), 0, 0, size);
}

static Results generateBits(Node &n) {
  const StringRef algorithm = n.keyword("rng_algorithm");
  const Tensor given = n.operand(0);
  if (!n.require(llvm::is_contained({"DEFAULT", "PHILOX", "THREE_FRY"}, algorithm),
                 quote(algorithm) + " is not an algorithm") ||
      !n.require(given.rank() == 1 && (given.size(0) == 2 || given.size(0) == 3) &&
                     given.element().isInteger(64) && n.results.size() == 2,
                 "it needs a state of two or three 64-bit integers, and two results"))
    return {};
  const RankedTensorType type = n.results[1].carried;
  const unsigned width = type.getElementTypeBitWidth();
  Tensors state;
  for (int64_t index : llvm::seq(given.size(0)))
    state.push_back(dropDims(sliceOf(given, 0, index, 1), 0));
  if (n.model.failed())
    return {};
  const Tensor bits =
      (algorithm == "THREE_FRY" ? drawThreefry : drawPhilox)(state, type.getShape(), width == 64);
  for (Tensor &number : state)
    number = stretchTo(number, {1});
  return Tensors{concat(state, 0), bitcast(convert(reshape(bits, type.getShape()),
                                                   IntegerType::get(type.getContext(), width)),
                                           type.getElementType())};
}

void addRandomOperators(OperatorTable &table) {
  table.add("rng_bit_generator", generateBits);
  table.addPointwise("@cu_threefry2x32_ffi", [](Node &n) {
    return threefry(n.operand(0), n.operand(1), n.operand(2), n.operand(3));
  });
  table.refuse("rng", "its numbers would depend on a hidden state", "use jax.random, with a key");
}

} // namespace kerf::hlo
