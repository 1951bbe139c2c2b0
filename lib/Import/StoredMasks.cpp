// A model that keeps its causal mask in a buffer, as minGPT and GPT-Neo do, shows nothing of it in
// its graph. The buffer's values do, and the passes recognise the same mask once it is computed.
//
//   %bias: [1, 1, N, N]   =>   select(0 <= iota 2 - iota 3 < window, seen, hidden)

#include "Formats.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf {
namespace {

/// Each row has one value in the `window` that ends at its diagonal, and another elsewhere.
struct Band {
  double seen, hidden;
  int64_t window;
};

template <typename Number>
std::optional<Band> findBand(const rt::StoredTensor &tensor, rt::DType wide) {
  const int64_t size = tensor.shape.back();
  std::vector<Number> row(size);
  auto read = [&](int64_t at) {
    (void)tensor.read(at * tensor.strides.end()[-2], tensor.strides.back(), size, wide, row.data());
  };
  read(0);
  Band band{double(row[0]), double(row[1]), 0};
  read(size - 1);
  band.window = std::ranges::count(row, Number(band.seen));
  for (int64_t query = 0; query < size; ++query) {
    read(query);
    for (int64_t key = 0; key < size; ++key)
      if (double(row[key]) != (key <= query && query - key < band.window ? band.seen : band.hidden))
        return std::nullopt;
  }
  return band.seen != band.hidden ? std::optional(band) : std::nullopt;
}

bool isOneSquare(Value value) {
  const ArrayRef<int64_t> shape = shapeOf(value);
  return shape.size() >= 2 && shape.back() > 1 && shape.end()[-2] == shape.back() &&
         llvm::all_of(shape.drop_back(2), [](int64_t size) { return size == 1; });
}

} // namespace

void computeStoredMasks(ModuleOp module) {
  auto model = module.lookupSymbol<func::FuncOp>("main");
  const auto path = module->getAttrOfType<StringAttr>(attr::weights);
  if (!model || !path)
    return;
  const auto squares = llvm::filter_to_vector(NamedTensor::all(model), [](NamedTensor tensor) {
    return tensor.isParameter() && !tensor.isWeight() && isOneSquare(tensor.value());
  });
  if (squares.empty())
    return;
  // A run says why the file cannot be read.
  const Result<rt::TensorFile> file = rt::TensorFile::open(path.str());
  auto builder = OpBuilder::atBlockBegin(&model.front());
  TensorBuilder b(builder, builder.getUnknownLoc());
  for (NamedTensor buffer : squares) {
    Value value = buffer.value();
    const ArrayRef<int64_t> shape = shapeOf(value);
    const rt::StoredTensor *stored = file.ok() ? file->find(buffer.name()) : nullptr;
    if (!stored || !stored->data || !shape.equals(stored->shape))
      continue;
    const std::optional<Band> band = rt::isFloat(stored->dtype)
                                         ? findBand<double>(*stored, rt::DType::F64)
                                         : findBand<int64_t>(*stored, rt::DType::I64);
    if (!band)
      continue;
    Value query = b.iota(shape, rankOf(value) - 2), key = b.iota(shape, rankOf(value) - 1);
    Value isSeen = b.apply(Function::Le, {key, query});
    if (band->window < shape.back())
      isSeen = b.apply(Function::And,
                       {isSeen, b.apply(Function::Lt, b.apply(Function::Sub, {query, key}),
                                        double(band->window))});
    if (elementTypeOf(value).isInteger(1))
      value.replaceAllUsesWith(band->seen != 0 ? isSeen : b.apply(Function::Not, isSeen));
    else
      value.replaceAllUsesWith(b.apply(Function::Select, {isSeen, b.splatLike(band->seen, value),
                                                          b.splatLike(band->hidden, value)}));
  }
}

} // namespace kerf
