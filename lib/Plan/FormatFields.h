// How the tables and the page write a report's figures.

#ifndef KERF_PLAN_FORMATFIELDS_H
#define KERF_PLAN_FORMATFIELDS_H

#include "kerf/Plan/Report.h"
#include "kerf/Support/Table.h"

namespace kerf {

/// "dp=2, tp=4 (8 ranks)"
std::string formatMesh(const Report &report);

/// "1, 2, 3"
std::string formatList(ArrayRef<int64_t> numbers);

/// Who chose a tensor's layout, and how it is cut.
std::string describeChoice(const TensorReport &tensor);

/// [dp * tp, _]
std::string formatLayout(const NamedLayout &layout);

/// "fits h100, with 3.1 GiB to spare", or "does not fit h100, with 3.1 GiB missing".
std::string formatFit(const Report &report);

} // namespace kerf

#endif // KERF_PLAN_FORMATFIELDS_H
