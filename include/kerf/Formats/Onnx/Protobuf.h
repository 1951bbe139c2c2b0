// Protobuf's wire format, read in place. libprotobuf would copy every weight that it passes, and an
// emitted project does not link it.

#ifndef KERF_FORMATS_ONNX_PROTOBUF_H
#define KERF_FORMATS_ONNX_PROTOBUF_H

#include "kerf/Support/Result.h"

#include <cstdint>
#include <string_view>

namespace kerf::rt {

struct ProtoField {
  enum Encoding { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

  uint64_t number;
  Encoding encoding;
  /// Without the length, if there is one. So a repeated number reads the same packed or not.
  std::string_view payload;
  /// With the tag and the length.
  std::string_view whole;
};

/// Removes a varint from the front of `bytes`.
inline std::optional<uint64_t> takeVarint(std::string_view &bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  return std::nullopt;
}

/// Removes a field from the front of `bytes`.
inline std::optional<ProtoField> takeField(std::string_view &bytes) {
  std::string_view start = bytes;
  std::optional<uint64_t> tag = takeVarint(bytes), length;
  if (!tag || *tag < 8)
    return std::nullopt;
  auto encoding = static_cast<int>(*tag & 7);
  if (encoding == ProtoField::Delimited)
    length = takeVarint(bytes);
  else if (encoding == ProtoField::Fixed32 || encoding == ProtoField::Fixed64)
    length = encoding == ProtoField::Fixed32 ? 4 : 8;
  else if (std::string_view rest = bytes; encoding == ProtoField::Varint && takeVarint(rest))
    length = bytes.size() - rest.size();
  if (!length || *length > bytes.size())
    return std::nullopt;
  std::string_view payload = bytes.substr(0, *length);
  bytes.remove_prefix(*length);
  return ProtoField{*tag >> 3, static_cast<ProtoField::Encoding>(encoding), payload,
                    start.substr(0, start.size() - bytes.size())};
}

/// Calls `visit`, which returns a Status, with each field of `message`. Each one costs 1 of
/// `budget`.
template <typename Visitor>
Status forEachField(std::string_view message, int64_t &budget, Visitor visit) {
  while (!message.empty()) {
    std::optional<ProtoField> field = takeField(message);
    if (!field)
      return Error{"the file is truncated, or is not an ONNX model",
                   "copy it again, or write it with torch.onnx.export"};
    if (--budget < 0)
      return Error{"the model has more protobuf fields than the limit"};
    KERF_TRY(visit(*field));
  }
  return {};
}

} // namespace kerf::rt

#endif // KERF_FORMATS_ONNX_PROTOBUF_H
