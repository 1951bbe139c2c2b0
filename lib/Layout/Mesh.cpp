#include "kerf/Layout/Mesh.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace kerf {

int64_t numPieces(ArrayRef<Axis> axes) {
  int64_t pieces = 1;
  for (Axis axis : axes)
    pieces *= axis.size;
  return pieces;
}

bool overlaps(Axis a, Axis b) {
  return a.index == b.index && a.stride % (b.stride * b.size) != 0 &&
         b.stride % (a.stride * a.size) != 0;
}

bool overlaps(ArrayRef<Axis> axes, Axis axis) {
  return llvm::any_of(axes, [&](Axis other) { return overlaps(other, axis); });
}

static const char *const meshExample = "a mesh is a list of NAME=SIZE, such as dp=2,tp=4";

static Error tooManyRanks(StringRef name) {
  return {"axis " + quote(name) + " takes the mesh past " + std::to_string(Mesh::maxRanks) +
              " ranks",
          "use smaller sizes; the number of ranks is their product"};
}

Result<Mesh> Mesh::parse(StringRef text) {
  Mesh mesh;
  llvm::SmallVector<StringRef> entries;
  text.trim().split(entries, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef entry : entries) {
    auto [name, digits] = entry.split('=');
    name = name.trim();
    digits = digits.trim();
    if (digits.empty())
      return Error{"mesh axis " + quote(name) + " has no size", meshExample};
    int64_t size = 0;
    if (digits.getAsInteger(10, size)) {
      if (llvm::all_of(digits, llvm::isDigit))
        return tooManyRanks(name);
      return Error{"the size of mesh axis " + quote(name) + " is " + quote(digits) +
                       ", which is not a whole number",
                   meshExample};
    }
    KERF_TRY(mesh.addAxis(name, size));
  }
  return mesh;
}

Status Mesh::addAxis(StringRef name, int64_t size) {
  bool isIdentifier = !name.empty() && llvm::isAlpha(name.front()) &&
                      llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (!isIdentifier)
    return Error{quote(name) + " cannot name a mesh axis",
                 "start with a letter, and go on with letters, digits and underscores"};
  if (find(name))
    return Error{"mesh axis " + quote(name) + " is given twice", "give each axis once"};
  if (size < 1)
    return Error{"mesh axis " + quote(name) + " has size " + std::to_string(size),
                 "a size is at least 1"};
  if (size > maxRanks / numRanks())
    return tooManyRanks(name);
  if (numAxes() == maxAxes)
    return Error{"axis " + quote(name) + " takes the mesh past " + std::to_string(maxAxes) +
                     " axes",
                 "leave out axes of size 1"};
  axisNames.push_back(name.str());
  axisSizes.push_back(size);
  return {};
}

int64_t Mesh::numRanks() const { return llvm::product_of(axisSizes); }

std::optional<Axis> Mesh::find(StringRef name) const {
  auto found = llvm::find(axisNames, name);
  if (found == axisNames.end())
    return std::nullopt;
  return axis(found - axisNames.begin());
}

int64_t Mesh::rankStride(Axis axis) const {
  return axis.stride * llvm::product_of(ArrayRef(axisSizes).drop_front(axis.index + 1));
}

std::string Mesh::str() const {
  std::string text;
  for (auto [name, size] : llvm::zip(axisNames, axisSizes))
    text += (text.empty() ? "" : ",") + name + "=" + std::to_string(size);
  return text;
}

std::string Mesh::str(Axis axis) const {
  if (axis.size == axisSizes[axis.index])
    return axisNames[axis.index];
  return axisNames[axis.index] + "(" + std::to_string(axis.size) + " by " +
         std::to_string(axis.stride) + ")";
}

std::string Mesh::str(ArrayRef<Axis> axes) const {
  return llvm::join(llvm::map_range(axes, [&](Axis axis) { return str(axis); }), " * ");
}

} // namespace kerf
