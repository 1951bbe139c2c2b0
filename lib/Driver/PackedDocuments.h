// Whether a model keeps the documents of a row apart, as the user expects it to.

#ifndef KERF_DRIVER_PACKEDDOCUMENTS_H
#define KERF_DRIVER_PACKEDDOCUMENTS_H

#include "Job.h"

namespace kerf::driver {

/// Refuses --packed and --eos-token for a model whose documents would see each other.
Status checkDocumentsAreApart(Job &job);

/// Says so if kerf keeps documents apart in the batch `inputs` where transformers would not.
Status notePackedDocuments(Job &job, const std::string &inputs);

} // namespace kerf::driver

#endif // KERF_DRIVER_PACKEDDOCUMENTS_H
