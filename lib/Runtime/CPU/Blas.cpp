#include "Blas.h"

#include "Widening.h"

#include <algorithm>
#include <csignal>
#include <vector>

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>

namespace kerf::rt {
namespace {

struct Library {
  void *handle;
  decltype(&dnnl_sgemm) sgemm;
  void (*setThreads)(int); ///< Null unless oneDNN was built with OpenMP.
};

/// The library is 40 MB, so it is loaded on first use: commands that run nothing never pay for it.
Result<Library> openLibrary() {
  std::string name = "libdnnl.so." + std::to_string(DNNL_VERSION_MAJOR);
  void *handle = dlopen(KERF_DNNL_LIBRARY, RTLD_LAZY);
  if (!handle)
    handle = dlopen(name.c_str(), RTLD_LAZY);
  void *sgemm = handle ? dlsym(handle, "dnnl_sgemm") : nullptr;
  if (!sgemm)
    return Error{"cannot load oneDNN: " + std::string(dlerror()),
                 "install it (on Debian, the package libdnnl-dev)"};
  return Library{handle, reinterpret_cast<decltype(&dnnl_sgemm)>(sgemm),
                 reinterpret_cast<void (*)(int)>(dlsym(handle, "omp_set_num_threads"))};
}

const Result<Library> &library() {
  static const Result<Library> only = openLibrary();
  return only;
}

/// For a long sum, oneDNN's kernel points the stack pointer into a buffer on the heap. A signal's
/// frame would be pushed below that, over other memory. So a thread that multiplies has a stack for
/// handlers, and kerf's all ask for it with SA_ONSTACK.
class SignalStack {
public:
  SignalStack() {
    if (stack_t former = {}; sigaltstack(nullptr, &former) != 0 || !(former.ss_flags & SS_DISABLE))
      return;
    memory.resize(size_t{64} << 10);
    const stack_t own = {.ss_sp = memory.data(), .ss_size = memory.size()};
    sigaltstack(&own, nullptr);
  }
  SignalStack(const SignalStack &) = delete;
  SignalStack &operator=(const SignalStack &) = delete;
  ~SignalStack() {
    if (const stack_t none = {.ss_flags = SS_DISABLE}; !memory.empty())
      sigaltstack(&none, nullptr);
  }

private:
  std::vector<char> memory;
};

bool isRowMajor(const Matrix &matrix) {
  return (matrix.columns == 1 || matrix.columnStride == 1) &&
         (matrix.rows == 1 || matrix.rowStride >= matrix.columns);
}

/// The stride of a dimension of size 1 may be anything, but the BLAS checks it.
int64_t leadingDimension(const Matrix &matrix) {
  Matrix stored = isRowMajor(matrix) ? matrix : matrix.transposed();
  return std::max({stored.rowStride, stored.columns, int64_t{1}});
}

/// The rows are whole vectors.
void widenRows(const Matrix &from, const Matrix &to) {
  withVectorsOf(from.dtype, [=]<DType type, int lanes>() KERF_INLINE {
    using Load = Widening<type, lanes>;
    constexpr int64_t ahead = 8;
    for (int64_t row = 0; row < from.rows; ++row) {
      const char *source = from.data + row * from.rowStride * Load::width;
      float *target = reinterpret_cast<float *>(to.data) + row * to.rowStride;
      for (int64_t column = 0, end = from.columns; column < end; column += lanes) {
        if (row + ahead < from.rows)
          __builtin_prefetch(source + (ahead * from.rowStride + column) * Load::width, 0, 2);
        Floats<lanes> wide;
        Load::load(source + column * Load::width, wide);
        std::memcpy(target + column, &wide, sizeof wide);
      }
    }
  });
}

} // namespace

Matrix Matrix::block(int64_t row, int64_t column, int64_t maxRows, int64_t maxColumns) const {
  Matrix part = *this;
  part.data = at(row, column);
  part.rows = std::min(maxRows, rows - row);
  part.columns = std::min(maxColumns, columns - column);
  return part;
}

void copyMatrix(const Matrix &from, const Matrix &to) {
  const bool widens = isHalf(from.dtype) && to.dtype == DType::F32 && from.columnStride == 1;
  const int64_t done = widens ? from.columns / maxLanes * maxLanes : 0;
  if (done > 0)
    widenRows(from.block(0, 0, from.rows, done), to);
  for (int64_t row = 0; row < from.rows && done < from.columns; ++row)
    convert(from.dtype, from.at(row, done), from.columnStride, to.dtype, to.at(row, done),
            from.columns - done);
}

Matrix copyToPanel(const Matrix &matrix, float *panel) {
  const bool byColumns = matrix.rowStride == 1 && matrix.columnStride != 1;
  const Matrix source = byColumns ? matrix.transposed() : matrix;
  const Matrix copy = Matrix::dense(panel, source.rows, source.columns + panelGap)
                          .block(0, 0, source.rows, source.columns);
  copyMatrix(source, copy);
  return byColumns ? copy.transposed() : copy;
}

Status loadBlas() {
  float operand[4] = {}, product[4];
  Matrix zeros = Matrix::dense(operand, 2, 2);
  return gemm(1, zeros, zeros, 0, Matrix::dense(product, 2, 2));
}

Status enterDnnl() {
  KERF_TRY(library());
  thread_local const SignalStack signalStack;
  // OpenMP keeps this setting per thread. The workers are the only parallelism.
  if (library()->setThreads)
    library()->setThreads(1);
  return {};
}

void *findInDnnl(const char *name) { return dlsym(library()->handle, name); }

Status gemm(float alpha, const Matrix &lhs, const Matrix &rhs, float beta, const Matrix &out) {
  KERF_TRY(enterDnnl());
  dnnl_status_t status = library()->sgemm(
      isRowMajor(lhs) ? 'N' : 'T', isRowMajor(rhs) ? 'N' : 'T', out.rows, out.columns, lhs.columns,
      alpha, reinterpret_cast<const float *>(lhs.data), leadingDimension(lhs),
      reinterpret_cast<const float *>(rhs.data), leadingDimension(rhs), beta,
      reinterpret_cast<float *>(out.data), leadingDimension(out));
  if (status == dnnl_out_of_memory)
    return Error{"oneDNN ran out of memory in a matrix product",
                 "use a smaller mesh or fewer --threads"};
  if (status != dnnl_success)
    return Error{"oneDNN's matrix product failed with status " + std::to_string(status)};
  return {};
}

} // namespace kerf::rt
