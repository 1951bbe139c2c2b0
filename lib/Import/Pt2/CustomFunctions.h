// Finds the calls of a custom `autograd.Function`, whose backward an export does not hold.

#ifndef KERF_LIB_IMPORT_PT2_CUSTOMFUNCTIONS_H
#define KERF_LIB_IMPORT_PT2_CUSTOMFUNCTIONS_H

#include "JsonFields.h"

#include <map>

namespace kerf::pt2 {

/// The parameters whose gradient from the first output passes through such a function, each with
/// the place of one in the model's source. An archive without stack traces shows none.
std::map<std::string, std::string> findCustomGradients(const Json &graph, const Json &signature);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_CUSTOMFUNCTIONS_H
