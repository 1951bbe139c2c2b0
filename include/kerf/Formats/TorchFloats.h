// The names that PyTorch, and so a Hugging Face config, has for the float types.

#ifndef KERF_FORMATS_TORCHFLOATS_H
#define KERF_FORMATS_TORCHFLOATS_H

#include "kerf/Formats/DType.h"

#include <utility>

namespace kerf::rt {

/// A type's first name is the one that transformers writes.
constexpr std::pair<DType, const char *> torchFloats[] = {
    {DType::F32, "float32"}, {DType::BF16, "bfloat16"}, {DType::F16, "float16"},
    {DType::F64, "float64"}, {DType::F32, "float"},     {DType::F16, "half"},
    {DType::F64, "double"}};

} // namespace kerf::rt

#endif // KERF_FORMATS_TORCHFLOATS_H
