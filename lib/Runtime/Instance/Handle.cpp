// The functions that a handle carries, and how their errors reach C.

#include "Lockstep.h"
#include "kerf/Runtime/InstanceHandle.h"

namespace kerf::rt {
namespace {

Status checkGiven(const void *argument, const char *what) {
  if (argument)
    return {};
  return Error{std::string(what) + " is null", "see kerf-c/Instance.h for what the call takes"};
}

std::string orEmpty(const char *text) { return text ? text : ""; }

const KerfError *list(KerfInstance *handle, const KerfEntry **entries, size_t *count) {
  return reportToC([&]() -> Status {
    KERF_TRY(checkGiven(count ? static_cast<void *>(entries) : nullptr, "the place for the list"));
    *entries = handle->instance->list().data();
    *count = handle->instance->list().size();
    return {};
  });
}

const KerfError *set(KerfInstance *handle, const char *key, const char *value) {
  return reportToC([&]() -> Status {
    KERF_TRY(checkGiven(key ? value : nullptr, "the key or the value"));
    return handle->instance->set(key, value);
  });
}

template <Status (Instance::*Call)(const std::string &)>
const KerfError *withText(KerfInstance *handle, const char *text) {
  return reportToC([&] { return std::invoke(Call, *handle->instance, orEmpty(text)); });
}

const KerfError *countSteps(KerfInstance *handle, int64_t *steps) {
  return reportToC([&]() -> Status {
    KERF_TRY(checkGiven(steps, "the place for the count"));
    *steps = handle->instance->countSteps();
    return {};
  });
}

const KerfError *bindBuffer(KerfInstance *handle, const char *name, const KerfBuffer *buffer) {
  return reportToC([&] { return handle->instance->bind(orEmpty(name), buffer); });
}

template <Status (Instance::*Call)(const std::string &, const KerfBuffer &)>
const KerfError *withBuffer(KerfInstance *handle, const char *name, const KerfBuffer *buffer) {
  return reportToC([&] {
    return std::invoke(Call, *handle->instance, orEmpty(name), buffer ? *buffer : KerfBuffer{});
  });
}

const KerfError *setStream(KerfInstance *handle, void *stream) {
  handle->instance->ranks->stream = stream;
  return nullptr;
}

constexpr KerfInstance::Calls ownCalls = {.destroy = [](KerfInstance *handle) { delete handle; },
                                          .list = list,
                                          .set = set,
                                          .load = withText<&Instance::load>,
                                          .resume = withText<&Instance::resume>,
                                          .save = withText<&Instance::save>,
                                          .run = withText<&Instance::run>,
                                          .countSteps = countSteps,
                                          .bind = bindBuffer,
                                          .read = withBuffer<&Instance::read>,
                                          .write = withBuffer<&Instance::write>,
                                          .setStream = setStream};

} // namespace

InstanceHandle makeHandle(std::unique_ptr<Instance> instance) {
  return InstanceHandle(new KerfInstance{&ownCalls, std::move(instance)});
}

const KerfError *reportToC(const std::function<Status()> &body) {
  thread_local Status last;
  thread_local KerfError shown;
  last = withoutExceptions(body);
  if (last.ok())
    return nullptr;
  shown = {last.error().message.c_str(), last.error().remedy.c_str()};
  return &shown;
}

const KerfError *createForC(KerfInstance **instance,
                            const std::function<Result<InstanceHandle>()> &create) {
  return reportToC([&]() -> Status {
    KERF_TRY(checkGiven(static_cast<void *>(instance), "the place for the instance"));
    *instance = nullptr;
    KERF_LET(handle, create());
    *instance = handle.release();
    return {};
  });
}

} // namespace kerf::rt
