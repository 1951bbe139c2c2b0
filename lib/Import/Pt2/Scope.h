// The names of one graph or subgraph, and what the archive recorded about them.

#ifndef KERF_LIB_IMPORT_PT2_SCOPE_H
#define KERF_LIB_IMPORT_PT2_SCOPE_H

#include "Symbols.h"
#include "Variable.h"
#include "kerf/Formats/DType.h"

#include <deque>

namespace kerf::pt2 {

/// What all the graphs of an archive share.
struct Program {
  nn::ModelBuilder &model;
  Symbols &symbols;
  std::deque<Variable> variables = {};
};

/// A dtype of PyTorch. The IR has no unsigned types, so a uint8 is an i16 from 0 to 255.
struct ScalarType {
  Type element;
  rt::DType dtype = rt::DType::F32;

  static Result<ScalarType> parse(const Json &number, MLIRContext &context);
  bool isByte() const { return dtype == rt::DType::U8; }
  /// Wraps the values of `x`, which has type `element`, into this type's range.
  nn::Tensor wrap(const nn::Tensor &x) const;
};

struct TensorRecord {
  ScalarType type;
  nn::Shape shape;
};

class Scope {
public:
  Scope(Program &program, const Json &graph) : program(program), graph(graph) {}

  Status define(StringRef name, Variable *variable);
  /// Later readers of the name get this value. Earlier views do not.
  void redefine(StringRef name, const nn::Tensor &value) {
    names[name] = &program.variables.emplace_back(value);
  }
  /// Makes it an error to use the value.
  void defineAsUnusable(StringRef name, Error problem) { problems[name] = std::move(problem); }
  Result<Variable *> find(StringRef name) const;
  /// The node whose result this is, or null.
  const Json *producerOf(StringRef name);

  Result<TensorRecord> record(StringRef name) const;
  Result<nn::Shape> strides(StringRef name) const;
  /// The value of an argument that is a number, or the name of a symbolic one.
  Result<nn::Number> number(const Json &argument) const;

  Program &program;
  const Json &graph;
  /// The values whose recorded shape is not the one that they have when PyTorch runs the program.
  llvm::DenseSet<StringRef> misrecorded;

private:
  llvm::StringMap<Variable *> names;
  llvm::StringMap<Error> problems;
  llvm::StringMap<const Json *> producers; ///< Filled when first needed.
};

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_SCOPE_H
