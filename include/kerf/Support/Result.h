// Errors as values, for the code that runs without MLIR's diagnostics.

#ifndef KERF_SUPPORT_RESULT_H
#define KERF_SUPPORT_RESULT_H

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace kerf {

/// Listed in ErrorCode.h, so that a new code does not rebuild everything.
enum class ErrorCode;

/// What went wrong, in the user's words, and what to do about it.
struct Error {
  std::string message;
  std::string remedy = {};
  /// For a caller that handles some errors itself. It must not read the words.
  ErrorCode code = {};

  /// "error: MESSAGE\n", followed by "note: REMEDY\n" if there is one.
  std::string str() const {
    return "error: " + message + "\n" + (remedy.empty() ? "" : "note: " + remedy + "\n");
  }
};

/// A value, or the reason why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(Error error) : state(std::in_place_index<1>, std::move(error)) {}
  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Error> &&
             !std::is_same_v<std::remove_cvref_t<U>, Result>)
  Result(U &&value) : state(std::in_place_index<0>, std::forward<U>(value)) {}

  bool ok() const { return state.index() == 0; }
  const Error &error() const { return *std::get_if<1>(&state); }
  T &operator*() { return *std::get_if<0>(&state); }
  const T &operator*() const { return *std::get_if<0>(&state); }
  T *operator->() { return &**this; }
  const T *operator->() const { return &**this; }

private:
  std::variant<T, Error> state;
};

/// Success, written `{}`, or an error.
class [[nodiscard]] Status {
public:
  Status() = default;
  Status(Error error) : problem(std::move(error)) {}

  bool ok() const { return !problem; }
  const Error &error() const { return *problem; }

private:
  std::optional<Error> problem;
};

} // namespace kerf

/// Returns the error of a Status or Result to the caller.
#define KERF_TRY(...)                                                                              \
  do {                                                                                             \
    if (auto &&kerfTried = (__VA_ARGS__); !kerfTried.ok())                                         \
      return kerfTried.error();                                                                    \
  } while (false)

/// Declares `name` as the value of a Result, or returns its error to the caller.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERF_LET(name, ...)                                                                        \
  auto name##OrError = (__VA_ARGS__);                                                              \
  if (!name##OrError.ok())                                                                         \
    return name##OrError.error();                                                                  \
  auto &name = *name##OrError
// NOLINTEND(bugprone-macro-parentheses)

#endif // KERF_SUPPORT_RESULT_H
