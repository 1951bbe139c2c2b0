// The functions of kerf-c/Instance.h that take an instance. Each library exports its own copy.

#include "kerf/Runtime/InstanceHandle.h"

using Calls = KerfInstance::Calls;

template <typename Call, typename... Arguments>
static const KerfError *dispatch(Call Calls::*call, KerfInstance *handle, Arguments... arguments) {
  static const KerfError isNull = {"the instance is null",
                                   "check the result of the call that was to make it"};
  return handle ? (handle->calls->*call)(handle, arguments...) : &isNull;
}

void kerfInstanceDestroy(KerfInstance *instance) {
  if (instance)
    instance->calls->destroy(instance);
}

const KerfError *kerfInstanceList(KerfInstance *instance, const KerfEntry **entries,
                                  size_t *count) {
  return dispatch(&Calls::list, instance, entries, count);
}

const KerfError *kerfInstanceSet(KerfInstance *instance, const char *key, const char *value) {
  return dispatch(&Calls::set, instance, key, value);
}

const KerfError *kerfInstanceLoad(KerfInstance *instance, const char *weights) {
  return dispatch(&Calls::load, instance, weights);
}

const KerfError *kerfInstanceResume(KerfInstance *instance, const char *folder) {
  return dispatch(&Calls::resume, instance, folder);
}

const KerfError *kerfInstanceSave(KerfInstance *instance, const char *folder) {
  return dispatch(&Calls::save, instance, folder);
}

const KerfError *kerfInstanceCountSteps(KerfInstance *instance, int64_t *steps) {
  return dispatch(&Calls::countSteps, instance, steps);
}

const KerfError *kerfInstanceBind(KerfInstance *instance, const char *name,
                                  const KerfBuffer *buffer) {
  return dispatch(&Calls::bind, instance, name, buffer);
}

const KerfError *kerfInstanceSetStream(KerfInstance *instance, void *stream) {
  return dispatch(&Calls::setStream, instance, stream);
}

const KerfError *kerfInstanceRun(KerfInstance *instance, const char *entry) {
  return dispatch(&Calls::run, instance, entry);
}

const KerfError *kerfInstanceRead(KerfInstance *instance, const char *name,
                                  const KerfBuffer *buffer) {
  return dispatch(&Calls::read, instance, name, buffer);
}

const KerfError *kerfInstanceWrite(KerfInstance *instance, const char *name,
                                   const KerfBuffer *buffer) {
  return dispatch(&Calls::write, instance, name, buffer);
}
