// Loop nests, tails, rows and conditional accesses, against plain loops.

#include "JitFixture.h"

#include <cmath>
#include <numeric>
#include <random>

namespace kerf {
namespace {

using Sizes = std::vector<int64_t>;
using testing::ElementsAre;

std::string str(int64_t number) { return std::to_string(number); }
std::string str(const Sizes &sizes) {
  return llvm::join(llvm::map_range(sizes, [](int64_t size) { return str(size); }), ", ");
}

class LoopTest : public JitTest {
protected:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random() % limit); }

  /// Sizes on both sides of a vector, of a long loop and of a task.
  void chooseSpace() {
    const Sizes sizes = {1, 1, 2, 3, 7, 8, 9, 16, 21, 40, 128, 131, 4100};
    do {
      space.resize(1 + below(4));
      for (int64_t &size : space)
        size = sizes[below(std::ssize(sizes))];
      points = llvm::product_of(space);
    } while (points > 20000);
  }

  /// Half of the layouts are row-major. With `broadcasts`, some strides are 0.
  Sizes chooseStrides(bool broadcasts) {
    Sizes order(space.size()), strides(space.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(2) == 0)
      std::ranges::shuffle(order, random);
    int64_t stride = 1;
    for (int64_t dim : order)
      if (!broadcasts || below(3) != 0)
        strides[dim] = std::exchange(stride, stride * space[dim]);
    return strides;
  }

  int64_t indexOf(int64_t point, int64_t dim) const {
    return point / llvm::product_of(ArrayRef(space).drop_front(dim + 1)) % space[dim];
  }
  int64_t elementOf(int64_t point, const Sizes &strides) const {
    int64_t element = 0;
    for (int64_t dim = 0; dim < std::ssize(space); ++dim)
      element += indexOf(point, dim) * strides[dim];
    return element;
  }

  /// Small integers, so that every sum is exact and any order of additions gives the same bits.
  template <typename T>
  std::vector<T> inputFor(const Sizes &strides) {
    std::vector<T> values(elementOf(points - 1, strides) + 1);
    for (T &value : values)
      value = below(19) - 12;
    return values;
  }

  enum class Kind { Pointwise, Reduce, Scan };

  /// With p = x + g, and x perhaps read only within some bounds: y is p, or p less the row's sum
  /// of p - max(p), or the running sum of p.
  template <typename T>
  void expectRandomKernel(Kind kind) {
    chooseSpace();
    const int64_t rank = std::ssize(space), dim = below(rank), grain = below(2) == 0 ? 1 : 8;
    const int64_t row = kind == Kind::Reduce ? 1 + below(rank) : kind == Kind::Scan;
    const int64_t length = llvm::product_of(ArrayRef(space).take_back(row));
    const int64_t low = below(space[dim]) / grain * grain, high = low + grain * below(20);
    const bool guardsLoad = below(2) == 0, guardsStore = below(3) == 0;
    const Sizes xs = chooseStrides(true), gs = chooseStrides(true), ys = chooseStrides(false);
    std::vector<T> x = inputFor<T>(xs), g = inputFor<T>(gs), y = inputFor<T>(ys), expected = y;

    auto isInside = [&](int64_t at) { return indexOf(at, dim) >= low && indexOf(at, dim) < high; };
    for (int64_t first = 0; first < points; first += length) {
      std::vector<T> p(length);
      for (int64_t at = first; at < first + length; ++at)
        p[at - first] =
            (!guardsLoad || isInside(at) ? x[elementOf(at, xs)] : 0) + g[elementOf(at, gs)];
      T less = kind == Kind::Reduce ? llvm::sum_of(p) - length * std::ranges::max(p) : 0;
      if (kind == Kind::Scan)
        std::partial_sum(p.begin(), p.end(), p.begin());
      for (int64_t at = first; at < first + length; ++at)
        if (!guardsStore || isInside(at))
          expected[elementOf(at, ys)] = p[at - first] - less;
    }

    std::string text = "(%x: $2, %g: $3, %y: $4) space [" + str(space) + "]" +
                       (row == 0 ? "" : " row " + str(row)) + " {\n";
    if (guardsLoad || guardsStore)
      text += fill("%in = exec.within $0 from $1 to $2\n", {str(dim), str(low), str(high)});
    text += "%a = exec.load %x[$5] $8 : $2 %b = exec.load %g[$6] : $3\n";
    text += kind == Kind::Pointwise ? "%r = arith.add$1 %a, %b : $0"
            : kind == Kind::Scan    ? "%p = arith.add$1 %a, %b : $0 %r = exec.scan %p : $0"
                                    : R"(%p = arith.add$1 %a, %b : $0
        %m = exec.reduce max %p : $0
        %d = arith.sub$1 %p, %m : $0
        %s = exec.reduce sum %d : $0
        %r = arith.sub$1 %p, %s : $0)";
    auto memref = [](const std::vector<T> &buffer) {
      return "memref<" + str(std::ssize(buffer)) + "x" + typeName<T>() + ">";
    };
    text =
        fill(text + "\nexec.store %r, %y[$7] $9 : $4 }",
             {typeName<T>(), typeName<T>().substr(0, 1), memref(x), memref(g), memref(y), str(xs),
              str(gs), str(ys), guardsLoad ? "if %in" : "", guardsStore ? "if %in" : ""});
    run(text, x, g, y);
    ASSERT_TRUE(y == expected) << text;
  }

  Sizes space;
  int64_t points = 0;
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed)
};

TEST_F(LoopTest, WalksRandomLayouts) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    expectRandomKernel<float>(Kind::Pointwise);
    expectRandomKernel<int8_t>(Kind::Pointwise);
  }
}

// A point that ran twice would add twice. `v` is stored before the old value is used.
TEST_F(LoopTest, UpdatesInPlaceOnceAtEachPoint) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    chooseSpace();
    const Sizes gs = chooseStrides(true), ms = chooseStrides(false), vs = chooseStrides(false);
    std::vector<float> g = inputFor<float>(gs), m = inputFor<float>(ms), v = inputFor<float>(vs);
    std::vector<float> newM = m, newV = v;
    for (int64_t at = 0; at < points; ++at) {
      newM[elementOf(at, ms)] += v[elementOf(at, vs)];
      newV[elementOf(at, vs)] = g[elementOf(at, gs)];
    }
    const std::string text =
        fill(R"((%g: memref<$0xf32>, %m: memref<$1xf32>, %v: memref<$1xf32>) space [$2] {
      %new = exec.load %g[$3] : memref<$0xf32>
      %old = exec.load %v[$5] : memref<$1xf32>
      exec.store %new, %v[$5] : memref<$1xf32>
      %before = exec.load %m[$4] : memref<$1xf32>
      %after = arith.addf %before, %old : f32
      exec.store %after, %m[$4] : memref<$1xf32>
    })",
             {str(std::ssize(g)), str(points), str(space), str(gs), str(ms), str(vs)});
    run(text, g, m, v);
    ASSERT_TRUE(m == newM && v == newV) << text;
  }
}

TEST_F(LoopTest, ReducesRandomRows) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    expectRandomKernel<float>(Kind::Reduce);
    expectRandomKernel<int64_t>(Kind::Reduce);
  }
}

TEST_F(LoopTest, ScansRandomRows) {
  for (int trial = 0; trial < 20 && !HasFailure(); ++trial) {
    expectRandomKernel<float>(Kind::Scan);
    expectRandomKernel<int64_t>(Kind::Scan);
  }
}

TEST_F(LoopTest, SumsALongRowWithoutDrift) {
  std::vector<float> x(1 << 20, 0.1F), y(1);
  run(R"((%x: memref<1048576xf32>, %y: memref<1xf32>) space [1048576] row 1 {
        %v = exec.load %x[1] : memref<1048576xf32>
        %s = exec.reduce sum %v : f32
        exec.store %s, %y[0] : memref<1xf32>
      })",
      x, y);
  EXPECT_EQ(y[0], 0.1F * (1 << 20));
}

// These take wider vectors, and prefetch past the end of the buffer.
TEST_F(LoopTest, SumsTheColumnsOfALargeMatrix) {
  for (int64_t columns : {320, 512}) {
    space = {columns, 210};
    points = llvm::product_of(space);
    std::vector<float> x = inputFor<float>({1, columns}), y(columns), expected(columns);
    for (int64_t i = 0; i < points; ++i)
      expected[i % columns] += x[i];
    run(fill(R"((%x: memref<$0xf32>, %y: memref<$1xf32>) space [$1, 210] row 1 {
          %v = exec.load %x[1, $1] : memref<$0xf32>
          %s = exec.reduce sum %v : f32
          exec.store %s, %y[1, 0] : memref<$1xf32>
        })",
             {str(points), str(columns)}),
        x, y);
    EXPECT_EQ(y, expected);
  }
}

TEST_F(LoopTest, MaximumKeepsANaNFromAnyPosition) {
  for (const char *strides : {"19, 1", "1, 19"}) {
    // The matrix is symmetric, and only its last row has no NaN.
    std::vector<float> x(361, -INFINITY), y(19);
    for (int i = 0; i < 18; ++i)
      x[20 * i] = NAN;
    run(fill(R"((%x: memref<361xf32>, %y: memref<19xf32>) space [19, 19] row 1 {
          %v = exec.load %x[$0] : memref<361xf32>
          %m = exec.reduce max %v : f32
          exec.store %m, %y[1, 0] : memref<19xf32>
        })",
             {strides}),
        x, y);
    EXPECT_EQ(y.back(), -INFINITY);
    y.pop_back();
    EXPECT_THAT(y, testing::Each(testing::IsNan()));
  }
}

TEST_F(LoopTest, GathersWithoutTouchingABadIndex) {
  for (int64_t width : {1, 3, 8, 19}) {
    Sizes ids = {2, 0, -1, 3, 4, int64_t{1} << 40, 1, 1, INT64_MIN, 3}, bad = {0};
    std::vector<int16_t> table(4 * width), y(10 * width, -1);
    std::iota(table.begin(), table.end(), 1);
    run(fill(R"((%ids: memref<10xi64>, %table: memref<$1xbf16>, %y: memref<$2xbf16>,
                 %bad: memref<1xi64>) space [10, $0] {
          %id = exec.load %ids[1, 0] : memref<10xi64>
          %rows = arith.constant 4 : i64
          %inside = arith.cmpi ult, %id, %rows : i64
          %outside = arith.cmpi uge, %id, %rows : i64
          exec.store %id, %bad[0, 0] if %outside : memref<1xi64>
          %width = arith.constant $0 : i64
          %start = arith.muli %id, %width : i64
          %v = exec.load %table[0, 1] shift %start multiple $0 if %inside : memref<$1xbf16>
          exec.store %v, %y[$0, 1] : memref<$2xbf16>
        })",
             {str(width), str(4 * width), str(10 * width)}),
        ids, table, y, bad);
    for (int64_t i = 0; i < 10 * width; ++i) {
      int64_t id = ids[i / width];
      ASSERT_EQ(y[i], id >= 0 && id < 4 ? table[id * width + i % width] : 0) << width << " " << i;
    }
    EXPECT_THAT(bad[0], testing::AnyOf(-1, 4, int64_t{1} << 40, INT64_MIN));
  }
}

TEST_F(LoopTest, ConcatenatesWithoutReadingPastAPart) {
  for (int64_t cut : {1, 8, 13, 16}) {
    std::vector<float> a(cut), b(21 - cut), y(21), expected(21);
    std::iota(a.begin(), a.end(), 1);
    std::iota(b.begin(), b.end(), 1 + cut);
    std::iota(expected.begin(), expected.end(), 1);
    run(fill(R"((%a: memref<$0xf32>, %b: memref<$1xf32>, %y: memref<21xf32>) space [21] {
          %first = exec.within 0 from 0 to $0
          %second = exec.within 0 from $0 to 21
          %u = exec.load %a[1] if %first : memref<$0xf32>
          %v = exec.load %b[1] offset -$0 if %second : memref<$1xf32>
          %w = arith.addf %u, %v : f32
          exec.store %w, %y[1] : memref<21xf32>
        })",
             {str(cut), str(21 - cut)}),
        a, b, y);
    EXPECT_EQ(y, expected);
  }
}

TEST_F(LoopTest, KeepsIndicesApartWhereLoopsCouldBeJoined) {
  std::vector<int8_t> keep = {1, 1, 0, 1, 0, 1};
  Sizes y(6);
  run(R"((%keep: memref<6xi1>, %y: memref<6xi64>) space [2, 3] {
        %k = exec.load %keep[3, 1] : memref<6xi1>
        %i = exec.index 0
        %j = exec.index 1
        %r = arith.select %k, %j, %i : i64
        exec.store %r, %y[3, 1] : memref<6xi64>
      })",
      keep, y);
  EXPECT_THAT(y, ElementsAre(0, 1, 0, 0, 1, 2));
}

} // namespace
} // namespace kerf
