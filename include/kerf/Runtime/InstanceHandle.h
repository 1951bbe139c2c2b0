// What a KerfInstance is, for the code that makes one.
//
// A process may hold several libraries with these functions, each with a runtime of its own. So a
// handle carries the functions of the library that made it, and the exported ones only forward.

#ifndef KERF_RUNTIME_INSTANCEHANDLE_H
#define KERF_RUNTIME_INSTANCEHANDLE_H

#include "kerf/Runtime/Instance.h"

struct KerfInstance {
  /// A later release may add to its end.
  struct Calls {
    decltype(&kerfInstanceDestroy) destroy;
    decltype(&kerfInstanceList) list;
    decltype(&kerfInstanceSet) set;
    decltype(&kerfInstanceLoad) load, resume, save, run;
    decltype(&kerfInstanceCountSteps) countSteps;
    decltype(&kerfInstanceBind) bind, read, write;
    decltype(&kerfInstanceSetStream) setStream;
  };

  const Calls *calls;
  /// Only the library that made the handle may use it.
  std::unique_ptr<kerf::rt::Instance> instance;
};

namespace kerf::rt {

struct DestroyInstance {
  void operator()(KerfInstance *handle) const { kerfInstanceDestroy(handle); }
};
using InstanceHandle = std::unique_ptr<KerfInstance, DestroyInstance>;

InstanceHandle makeHandle(std::unique_ptr<Instance> instance);

/// Calls `body`, and gives its error, or what it throws, as the C interface does.
const KerfError *reportToC(const std::function<Status()> &body);
/// The same for a function that makes an instance.
const KerfError *createForC(KerfInstance **instance,
                            const std::function<Result<InstanceHandle>()> &create);
/// The other way.
inline Status statusOf(const KerfError *error) {
  return error ? Error{error->message, error->remedy} : Status();
}

} // namespace kerf::rt

#endif // KERF_RUNTIME_INSTANCEHANDLE_H
