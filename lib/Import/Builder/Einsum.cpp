// Einsums of any number of operands, as kerf.einsum's products of two.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace kerf::nn {
namespace {

using llvm::formatv;
constexpr StringLiteral ellipsis = "...";

/// A tensor with a letter for each dimension.
struct Term {
  Tensor tensor;
  std::string letters;

  bool has(char letter) const { return StringRef(letters).contains(letter); }
};

class Einsum {
public:
  Einsum(StringRef equation, ModelBuilder &model) : equation(equation), model(model) {}

  Tensor build(ArrayRef<Tensor> operands) {
    if (!parse(operands) || !findSizes())
      return {};
    for (Term &term : terms) {
      takeDiagonals(term);
      dropStretchedDims(term);
      for (char letter : term.letters)
        ++uses[letter];
    }
    for (char letter : result)
      ++uses[letter];
    for (Term &term : terms)
      sumPrivateDims(term);

    Term product = terms.front();
    for (size_t index = 1; index < terms.size() && !model.failed(); ++index)
      product = multiply(product, terms[index], index + 1 == terms.size());
    return arrange(product, result);
  }

private:
  bool reject(const Twine &reason) {
    model.fail("einsum " + quote(equation) + ": " + reason);
    return false;
  }

  /// Fills `terms` and `result`, with spare letters in place of the ellipses.
  bool parse(ArrayRef<Tensor> operands) {
    std::string text = equation.str();
    std::erase(text, ' ');
    auto [left, right] = StringRef(text).split("->");
    SmallVector<StringRef> specs;
    left.split(specs, ',');
    if (specs.size() != operands.size())
      return reject(formatv("it names {0} operands, but has {1}", specs.size(), operands.size()));

    std::string spare;
    for (char letter : StringRef("bscdeghjklmnpqrtuvwxyzafioABCDEFGHIJKLMNOPQRSTUVWXYZ"))
      if (!StringRef(text).contains(letter))
        spare += letter;
    int64_t widest = 0;
    auto hidden = [](StringRef spec, const Tensor &operand) -> int64_t {
      return operand.rank() + std::ssize(ellipsis) - std::ssize(spec);
    };
    for (auto [spec, operand] : llvm::zip(specs, operands))
      if (spec.contains(ellipsis))
        widest = std::max(widest, hidden(spec, operand));
    if (widest > std::ssize(spare))
      return reject("it needs more than 52 letters");
    StringRef batch = StringRef(spare).take_front(widest);
    auto expand = [&](StringRef spec, int64_t count) {
      auto [before, after] = spec.split(ellipsis);
      return (before + batch.take_back(spec.contains(ellipsis) ? count : 0) + after).str();
    };

    for (auto [spec, operand] : llvm::zip(specs, operands)) {
      std::string letters = expand(spec, std::max<int64_t>(hidden(spec, operand), 0));
      if (!llvm::all_of(letters, llvm::isAlpha) || std::ssize(letters) != operand.rank())
        return reject(quote(spec) + " does not fit " + operand.str());
      terms.push_back({operand, letters});
    }
    result = expand(right, widest);
    if (!StringRef(text).contains("->")) {
      result = batch.str();
      for (char letter = 'A'; letter <= 'z'; ++letter)
        if (left.count(letter) == 1)
          result += letter;
    }
    return true;
  }

  bool findSizes() {
    for (const Term &term : terms)
      for (auto [letter, size] : llvm::zip(term.letters, term.tensor.shape())) {
        int64_t &known = sizes.try_emplace(letter, size).first->second;
        if (known != 1 && size != 1 && known != size)
          return reject(formatv("'{0}' has size {1}, but size {2} in {3}", letter, known, size,
                                term.tensor.str()));
        if (known == 1)
          known = size;
      }
    for (char letter : result)
      if (!sizes.contains(letter) || StringRef(result).count(letter) > 1)
        return reject(formatv("the result's '{0}' is repeated, or in no operand", letter));
    return true;
  }

  void takeDiagonals(Term &term) {
    for (size_t first = 0; first < term.letters.size();) {
      char letter = term.letters[first];
      size_t second = term.letters.find(letter, first + 1);
      if (second == std::string::npos) {
        ++first;
        continue;
      }
      if (term.tensor.size(first) != term.tensor.size(second))
        reject(formatv("'{0}' has two sizes in {1}", letter, term.tensor.str()));
      term.tensor = diagonal(term.tensor, first, second);
      term.letters.erase(second, 1).erase(first, 1).push_back(letter);
    }
  }

  /// An operand that lacks a letter needs no copy for each of its values.
  void dropStretchedDims(Term &term) {
    std::string kept;
    for (auto [letter, size] : llvm::zip(term.letters, term.tensor.shape()))
      if (size == sizes[letter])
        kept += letter;
    term = {reshape(term.tensor, shapeFor(kept)), kept};
  }

  void sumPrivateDims(Term &term) {
    std::string kept;
    Shape dims;
    for (auto [dim, letter] : llvm::enumerate(term.letters)) {
      if (uses[letter] > 1)
        kept += letter;
      else
        dims.push_back(dim);
    }
    if (!dims.empty())
      term = {convert(sum(term.tensor, dims), term.tensor.element()), kept};
  }

  Term multiply(const Term &lhs, const Term &rhs, bool isLast) {
    std::string kept;
    bool contracts = false;
    for (char letter : lhs.letters) {
      if (rhs.has(letter) && --uses[letter] == 1)
        contracts = true;
      else
        kept += letter;
    }
    for (char letter : rhs.letters)
      if (!lhs.has(letter))
        kept += letter;
    if (isLast)
      kept = result;

    Type type = promoteTypes(lhs.tensor.element(), rhs.tensor.element());
    Term a{convert(lhs.tensor, type), lhs.letters}, b{convert(rhs.tensor, type), rhs.letters};
    if (!contracts) {
      Tensor first = arrange(a, kept);
      return {first * arrange(b, kept), kept};
    }
    if (a.tensor.isEmpty() || b.tensor.isEmpty())
      return {model.full(shapeFor(kept), 0, type), kept};
    if (a.tensor.isBool())
      reject("booleans cannot be contracted");
    std::string spec = a.letters + "," + b.letters + "->" + kept;
    auto create = [&](TensorBuilder &ops) {
      return ops.einsum(spec, a.tensor.value(), b.tensor.value());
    };
    return {model.emit(shapeFor(kept), type, create), kept};
  }

  Tensor arrange(const Term &term, StringRef letters) {
    Shape shape = shapeFor(letters);
    return model.emit(shape, term.tensor.element(), [&](TensorBuilder &ops) {
      return ops.rearrange(term.tensor.value(), term.letters, letters, shape);
    });
  }

  Shape shapeFor(StringRef letters) {
    return Shape(llvm::map_range(letters, [&](char letter) { return sizes[letter]; }));
  }

  StringRef equation;
  ModelBuilder &model;
  SmallVector<Term, 2> terms;
  std::string result;
  std::map<char, int64_t> sizes;
  /// How many of the remaining terms and the result hold each letter.
  std::map<char, int64_t> uses;
};

} // namespace

Tensor einsum(StringRef equation, ArrayRef<Tensor> operands) {
  if (operands.empty() || !llvm::all_of(operands, [](const Tensor &x) { return bool(x); }))
    return {};
  return Einsum(equation, operands.front().builder()).build(operands);
}

/// Unlike an einsum, a matrix product does not stretch a contracted dimension of size 1.
static Tensor contract(StringRef equation, const Tensor &a, const Tensor &b, int64_t dimOfB) {
  if (a && b && (a.rank() == 0 || b.rank() == 0 || a.size(-1) != b.size(dimOfB)))
    return a.fail(a.str() + " and " + b.str() + " cannot be multiplied");
  return einsum(equation, {a, b});
}

Tensor matmul(const Tensor &a, const Tensor &b) {
  if (b.rank() == 1)
    return contract("...k,k->...", a, b, -1);
  return contract(a.rank() == 1 ? "k,...kn->...n" : "...mk,...kn->...mn", a, b, -2);
}

Tensor linear(const Tensor &x, const Tensor &weight, const std::optional<Tensor> &bias) {
  Tensor product = contract(weight.rank() == 1 ? "...i,i->..." : "...i,oi->...o", x, weight, -1);
  return bias ? product + broadcastTo(*bias, product.shape()) : product;
}

} // namespace kerf::nn
