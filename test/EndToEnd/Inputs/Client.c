// Prints why an emitted library cannot create an instance.

#include "kerf-c/Instance.h"

#include <stdio.h>

int main(void) {
  KerfInstance *instance = NULL;
  const KerfError *error = kerfInstanceCreate(kerfProgram(), NULL, &instance);
  puts(error ? error->message : "created");
  kerfInstanceDestroy(instance);
  return 0;
}
