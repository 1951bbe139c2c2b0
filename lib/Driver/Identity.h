// The traits that tell a model from another whose weights have the same names and shapes.
// kerf/Runtime/Train/Recipe.h has the terms, and says when each trait counts.

#ifndef KERF_DRIVER_IDENTITY_H
#define KERF_DRIVER_IDENTITY_H

#include "Job.h"
#include "kerf/Runtime/Train/Recipe.h"

namespace kerf::driver {

/// Follows `Job::import`.
rt::NamedTexts identityOf(Job &job);

} // namespace kerf::driver

#endif // KERF_DRIVER_IDENTITY_H
