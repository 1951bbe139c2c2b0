// Runs printed kernels in the emulator, and compares them with the CPU target, which shares no code
// generation with them.

#include "kerf/Dialect/Exec.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/CUDA.h"

#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>

namespace kerf {
namespace {

using llvm::formatv;

/// Replaces each $0, $1 and so on.
std::string fill(std::string text, const std::vector<std::string> &values) {
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at))
    text.replace(at, 2, values[text[at + 1] - '0']);
  return text;
}

std::string str(int64_t number) { return std::to_string(number); }

class KernelTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    setenv("KERF_CACHE_DIR", folder.c_str(), 1);
    setenv("KERF_EMULATOR", KERF_EMULATOR_PATH, 1);
    context.loadDialect<exec::ExecDialect, arith::ArithDialect, math::MathDialect>();
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  /// `text` is a kernel after its name. It must write all of each output.
  void add(const std::string &text, const std::vector<std::string> &values = {}) {
    kernels.push_back("exec.kernel @k" + str(std::ssize(kernels)) + fill(text, values) + "\n");
  }

  /// Floats are sixteenths from -4 to 4, and integers run from -8 to 8.
  std::string randomContents(MemRefType type) {
    SmallVector<std::string> values(type.getNumElements());
    for (std::string &value : values) {
      const int number = std::uniform_int_distribution(-64, 64)(random);
      value = type.getElementType().isInteger(1)  ? (number > 0 ? "true" : "false")
              : type.getElementType().isInteger() ? str(number / 8)
                                                  : std::to_string(number / 16.0);
    }
    return formatv("{{contents = dense<[{0}]> : tensor<{1}x{2}>}", llvm::join(values, ","),
                   type.getNumElements(), type.getElementType());
  }

  /// Launches each kernel on literals, into outputs named "KERNEL.ARGUMENT". One that is
  /// updated in place starts with each element's index.
  std::string programFor(ModuleOp module) {
    std::string body, launches, fillers;
    int64_t arena = 0;
    for (exec::KernelOp kernel : module.getOps<exec::KernelOp>()) {
      SmallVector<std::string> inputs, outputs, types;
      for (BlockArgument argument : kernel.getBody()->getArguments()) {
        const auto type = cast<MemRefType>(argument.getType());
        const std::string name = formatv("{0}.{1}", kernel.getSymName(), argument.getArgNumber());
        const bool written = kernel.writes(argument.getArgNumber());
        body += formatv("%{0} = exec.buffer {1} at {2} {3} : {4}\n", name,
                        written ? "output \"" + name + "\"" : "literal", arena,
                        written ? "" : randomContents(type), type);
        arena += llvm::alignTo(8 * type.getNumElements(), exec::bufferAlignment);
        if (written && kernel.reads(argument.getArgNumber())) {
          const std::vector<std::string> values = {name, formatv("{0}", type),
                                                   str(type.getNumElements())};
          fillers += fill(R"(exec.kernel @fill.$0(%y: $1) space [$2] {
            %i = exec.index 0
            %v = arith.sitofp %i : i64 to f32
            exec.store %v, %y[1] : $1
          })",
                          values) +
                     "\n";
          body += fill("exec.launch @fill.$0() into (%$0) : $1\n", values);
        }
        (written ? outputs : inputs).push_back("%" + name);
        types.push_back(formatv("{0}", type));
      }
      launches +=
          formatv("exec.launch @{0}({1}) into ({2}) {3} : {4}\n", kernel.getSymName(),
                  llvm::join(inputs, ","), llvm::join(outputs, ","),
                  isOneBatch && !launches.empty() ? "alongside" : "", llvm::join(types, ","));
    }
    return fillers + "exec.program arena " + str(arena) + " {\n" + body + launches + "}";
  }

  static std::vector<double> valuesOf(const rt::StoredTensor &tensor) {
    std::vector<double> values(tensor.shape[0]);
    std::vector<int64_t> integers(values.size());
    if (rt::isFloat(tensor.dtype)) {
      rt::convert(tensor.dtype, tensor.data, 1, rt::DType::F64, values.data(), tensor.shape[0]);
      return values;
    }
    rt::convert(tensor.dtype, tensor.data, 1, rt::DType::I64, integers.data(), tensor.shape[0]);
    return {integers.begin(), integers.end()};
  }

  void expectSameAsCpu() {
    const std::string text = llvm::join(kernels, "");
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
    ASSERT_TRUE(module);
    module = parseSourceString<ModuleOp>(text + programFor(*module), &context);
    ASSERT_TRUE(module);
    const auto onCpu = runOnCpu(*module, {.outputs = folder + "/expected"});
    ASSERT_TRUE(onCpu.ok()) << onCpu.error().str();
    const auto emulated = emulateCuda(*module, {.outputs = folder + "/actual"});
    ASSERT_TRUE(emulated.ok()) << emulated.error().str();

    const auto expected = rt::TensorFile::open(folder + "/expected");
    const auto actual = rt::TensorFile::open(folder + "/actual");
    ASSERT_TRUE(expected.ok() && actual.ok());
    ASSERT_GE(expected->tensors.size(), kernels.size());
    for (const auto &[name, tensor] : expected->tensors) {
      const std::vector<double> want = valuesOf(tensor), got = valuesOf(actual->tensors.at(name));
      const double tolerance = !rt::isFloat(tensor.dtype)         ? 0
                               : rt::byteWidth(tensor.dtype) == 2 ? 1e-2
                                                                  : 2e-5;
      const auto [wanted, found] = std::ranges::mismatch(want, got, [&](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b)) ||
               (std::isfinite(a) && std::abs(a - b) <= tolerance * (std::abs(a) + 0.01));
      });
      if (wanted != want.end())
        ADD_FAILURE() << name << "[" << wanted - want.begin() << "] is " << *found << ", not "
                      << *wanted << ", in\n"
                      << kernels[std::stoi(name.substr(1))];
    }
  }

  std::string folder = testing::TempDir() + "kerf-XXXXXX";
  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::vector<std::string> kernels;
  bool isOneBatch = false;
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed)
};

// Its arguments are the rows, their length, the strides, and the size of the buffers.
constexpr const char *softmax = R"((%x: memref<$3xf32>, %y: memref<$3xf32>, %m: memref<$0xf32>)
    space [$0, $1] row 1 {
  %v = exec.load %x[$2] : memref<$3xf32>
  %peak = exec.reduce max %v : f32
  %d = arith.subf %v, %peak : f32
  %e = math.exp %d : f32
  %sum = exec.reduce sum %e : f32
  %q = arith.divf %e, %sum : f32
  exec.store %q, %y[$2] : memref<$3xf32>
  exec.store %sum, %m[1, 0] : memref<$0xf32>
})";

TEST_F(KernelTest, ReducesAdjacentRowsOfEveryLength) {
  for (int64_t length : {1, 3, 16, 33, 200, 768, 1031, 9000, 40000})
    add(softmax, {"3", str(length), str(length) + ", 1", str(3 * length)});
  add(softmax, {"300", "8", "8, 1", "2400"});
  expectSameAsCpu();
}

TEST_F(KernelTest, EndsLongRowsInAShortRun) {
  // Rows of padded matrices.
  for (int64_t length : {257, 1027, 9001, 50257})
    add(R"((%x: memref<$2xf32>, %m: memref<3xf32>) space [3, $0] row 1 {
      %v = exec.load %x[$1, 1] : memref<$2xf32>
      %peak = exec.reduce max %v : f32
      %d = arith.subf %v, %peak : f32
      %e = math.exp %d : f32
      %sum = exec.reduce sum %e : f32
      exec.store %sum, %m[1, 0] : memref<3xf32>
    })",
        {str(length), str(length / 4 * 4 + 4), str(3 * (length / 4 * 4 + 4))});
  add(R"((%x: memref<780xf32>, %y: memref<780xf32>) space [3, 259] {
    %v = exec.load %x[260, 1] : memref<780xf32>
    %old = exec.load %y[260, 1] : memref<780xf32>
    %sum = arith.addf %v, %old : f32
    exec.store %sum, %y[260, 1] : memref<780xf32>
  })");
  add(softmax, {"1", "1031", "0, 1", "1031"});
  expectSameAsCpu();
}

TEST_F(KernelTest, ReducesStridedRows) {
  for (auto [rows, length] : {std::pair{2, 3000}, {5, 7}, {64, 64}, {70, 300}, {300, 2}})
    add(softmax, {str(rows), str(length), "1, " + str(rows), str(rows * length)});
  expectSameAsCpu();
}

TEST_F(KernelTest, RunsEveryKindOfTeamInTheBlocksOfABatch) {
  isOneBatch = true;
  for (auto [rows, length] : {std::pair{70, 8}, {11, 768}, {1, 1031}, {2, 9000}})
    add(softmax, {str(rows), str(length), str(length) + ", 1", str(rows * length)});
  add(softmax, {"150", "7", "1, 150", "1050"});
  add(R"((%x: memref<5005xf32>, %y: memref<5005xf32>) space [5, 1001] row 1 {
    %v = exec.load %x[1001, 1] : memref<5005xf32>
    %through = exec.scan %v : f32
    exec.store %through, %y[1001, 1] : memref<5005xf32>
  })");
  add(R"((%x: memref<2100xf32>, %y: memref<2100xf32>) space [2100] {
    %v = exec.load %x[1] : memref<2100xf32>
    %old = exec.load %y[1] : memref<2100xf32>
    %new = arith.addf %v, %old : f32
    exec.store %new, %y[1] : memref<2100xf32>
  })");
  expectSameAsCpu();
}

TEST_F(KernelTest, ReducesRowsOfSeveralDimensionsAndTypes) {
  add(R"((%x: memref<1920xbf16>, %g: memref<60xf32>, %y: memref<1920xbf16>, %n: memref<6xi64>,
          %c: memref<2xf64>) space [2, 3, 10, 32] row 2 {
    %narrow = exec.load %x[960, 320, 32, 1] : memref<1920xbf16>
    %v = arith.extf %narrow : bf16 to f32
    %gain = exec.load %g[30, 10, 1, 0] : memref<60xf32>
    %p = arith.mulf %v, %gain : f32
    %sum = exec.reduce sum %p : f32
    %d = arith.subf %sum, %gain : f32
    %q = arith.addf %d, %v : f32
    %r = arith.truncf %q : f32 to bf16
    exec.store %r, %y[960, 320, 32, 1] : memref<1920xbf16>
    %i = arith.fptosi %p : f32 to i64
    %j = exec.index 3
    %k = arith.subi %i, %j : i64
    %most = exec.reduce max %k : i64
    exec.store %most, %n[3, 1, 0, 0] : memref<6xi64>
    %one = arith.constant 1.5 : f64
    %count = exec.reduce sum %one : f64
    exec.store %count, %c[1, 0, 0, 0] : memref<2xf64>
  })");
  add(R"((%x: memref<1000xf32>, %y: memref<1xf32>) space [1000] row 1 {
    %v = exec.load %x[1] : memref<1000xf32>
    %root = math.sqrt %v : f32
    %nan = exec.reduce max %root : f32
    exec.store %nan, %y[0] : memref<1xf32>
  })");
  expectSameAsCpu();
}

TEST_F(KernelTest, Scans) {
  const char *scan = R"((%x: memref<$3x$4>, %y: memref<$3x$4>) space [$0, $1] row 1 {
    %v = exec.load %x[$2] : memref<$3x$4>
    %through = exec.scan %v : $4
    %before = arith.$5 %through, %v : $4
    exec.store %before, %y[$2] : memref<$3x$4>
  })";
  for (int64_t length : {1, 5, 16, 400, 1001, 9000})
    add(scan, {"3", str(length), str(length) + ", 1", str(3 * length), "f32", "subf"});
  add(scan, {"9", "70", "70, 1", "630", "i64", "subi"});
  add(scan, {"150", "9", "1, 150", "1350", "f64", "subf"});
  expectSameAsCpu();
}

TEST_F(KernelTest, ConcatenatesGathersAndTransposes) {
  for (int64_t cut : {8, 6, 5})
    add(R"((%a: memref<$1xf32>, %b: memref<$2xf32>, %y: memref<1200xf32>) space [50, 24] {
      %first = exec.within 1 from 0 to $0
      %second = exec.within 1 from $0 to 24
      %u = exec.load %a[$0, 1] if %first : memref<$1xf32>
      %v = exec.load %b[$3, 1] offset -$0 if %second : memref<$2xf32>
      %w = arith.addf %u, %v : f32
      exec.store %w, %y[24, 1] : memref<1200xf32>
    })",
        {str(cut), str(50 * cut), str(50 * (24 - cut)), str(24 - cut)});
  for (int64_t width : {16, 7})
    add(R"((%ids: memref<40xi64>, %table: memref<$1xf16>, %y: memref<$2xf16>) space [40, $0] {
      %id = exec.load %ids[1, 0] : memref<40xi64>
      %rows = arith.constant 6 : i64
      %inside = arith.cmpi ult, %id, %rows : i64
      %width = arith.constant $0 : i64
      %start = arith.muli %id, %width : i64
      %v = exec.load %table[0, 1] shift %start multiple $0 if %inside : memref<$1xf16>
      exec.store %v, %y[$0, 1] : memref<$2xf16>
    })",
        {str(width), str(6 * width), str(40 * width)});
  add(R"((%x: memref<240xi8>, %keep: memref<8xi1>, %y: memref<240xi8>, %z: memref<240xi1>,
          %w: memref<5xi64>) space [5, 1, 6, 8] {
    %v = exec.load %x[1, 0, 40, 5] : memref<240xi8>
    exec.store %v, %y[48, 0, 8, 1] : memref<240xi8>
    %k = exec.load %keep[0, 0, 0, 1] : memref<8xi1>
    exec.store %k, %z[48, 0, 8, 1] : memref<240xi1>
    %i = exec.index 3
    %three = arith.constant 3 : i64
    %chosen = arith.cmpi eq, %i, %three : i64
    exec.store %i, %w[1, 0, 0, 0] if %chosen : memref<5xi64>
  })");
  expectSameAsCpu();
}

TEST_F(KernelTest, UpdatesInPlace) {
  // Wide, narrow and transposed accesses in every pairing. %v is stored before its old value is
  // used.
  for (int64_t columns : {1, 7, 64})
    for (const std::string &ms : {str(columns) + ", 1", std::string("1, 37")})
      for (const std::string &vs : {str(columns) + ", 1", std::string("1, 37")})
        add(R"((%g: memref<37xf32>, %m: memref<$1xf32>, %v: memref<$1xf32>) space [37, $0] {
          %new = exec.load %g[1, 0] : memref<37xf32>
          %old = exec.load %v[$3] : memref<$1xf32>
          exec.store %new, %v[$3] : memref<$1xf32>
          %before = exec.load %m[$2] : memref<$1xf32>
          %after = arith.addf %before, %old : f32
          %real = exec.within 0 from 0 to 35
          exec.store %after, %m[$2] if %real : memref<$1xf32>
        })",
            {str(columns), str(37 * columns), ms, vs});
  expectSameAsCpu();
}

TEST_F(KernelTest, ComputesEveryScalarOp) {
  // Each op gets an output of its own. %a and %b are of one type, and %n is sometimes a NaN.
  auto addOps = [&](const std::string &type, const std::vector<std::array<std::string, 2>> &ops) {
    std::string outputs, body;
    for (const auto &[number, op] : llvm::enumerate(ops)) {
      const std::vector<std::string> values = {str(number), op[0], op[1]};
      outputs += fill(", %y$0: memref<201x$2>", values);
      body += fill("%r$0 = $1\nexec.store %r$0, %y$0[1] : memref<201x$2>\n", values);
    }
    add("(%x: memref<202x$0>" + outputs + R"() space [201] {
      %a = exec.load %x[1] : memref<202x$0>
      %b = exec.load %x[1] offset 1 : memref<202x$0>)" +
            (type[0] == 'f' ? "\n%n = math.sqrt %a : $0\n" : "\n") + body + "}",
        {type});
  };
  for (const std::string type : {"f32", "f64"}) {
    std::vector<std::array<std::string, 2>> ops = {
        {"arith.negf %a : " + type, type},
        {"math.powf %n, %b : " + type, type},
        {"math.atan2 %a, %b : " + type, type},
        {"arith.fptosi %a : " + type + " to i16", "i16"}};
    for (const std::string name : {"addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"})
      ops.push_back({"arith." + name + " %b, %n : " + type, type});
    for (const std::string name : {"absf", "exp", "expm1", "log", "log1p", "rsqrt", "tanh", "erf",
                                   "erfc", "sin", "cos", "floor", "ceil", "roundeven"})
      ops.push_back({"math." + name + " %a : " + type, type});
    for (const std::string name : {"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt",
                                   "uge", "ult", "ule", "une", "uno", "true", "false"})
      ops.push_back({"arith.cmpf " + name + ", %n, %b : " + type, "i1"});
    for (const std::string bits : {"-0.0", "1.0e-30", "-16777216.0", "0.1"})
      ops.push_back({"arith.constant " + bits + " : " + type, type});
    addOps(type, ops);
  }
  for (const std::string type : {"i1", "i8", "i32"}) {
    std::vector<std::array<std::string, 2>> ops = {{"math.absi %a : " + type, type}};
    for (const std::string name : {"addi", "subi", "muli", "maxsi", "minsi", "andi", "ori", "xori"})
      ops.push_back({"arith." + name + " %a, %b : " + type, type});
    for (const std::string name :
         {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"})
      ops.push_back({"arith.cmpi " + name + ", %a, %b : " + type, "i1"});
    for (const auto &[name, to] : {std::array<std::string, 2>{"extsi", "i64"},
                                   {"extui", "i64"},
                                   {"sitofp", "f32"},
                                   {"uitofp", "f64"}})
      ops.push_back({"arith." + name + " %a : " + type + " to " + to, to});
    addOps(type, ops);
  }
  addOps("i64", {{"arith.constant 3 : i64", "i64"},
                 {"arith.divsi %a, %r0 : i64", "i64"},
                 {"arith.remsi %a, %r0 : i64", "i64"},
                 {"arith.trunci %a : i64 to i1", "i1"},
                 {"arith.constant -9223372036854775808 : i64", "i64"},
                 {"arith.select %r3, %r4, %b : i64", "i64"},
                 {"arith.constant 0xFF800000 : f32", "f32"}});
  expectSameAsCpu();
}

} // namespace
} // namespace kerf
