// Meshes and schedules as the values of options.

#ifndef KERF_LAYOUT_OPTIONFIELDS_H
#define KERF_LAYOUT_OPTIONFIELDS_H

#include "kerf/Layout/Mesh.h"
#include "kerf/Support/OptionField.h"

namespace kerf {

/// "dp=2,tp=4", or an object.
OptionField meshField(Mesh &field);
/// It says what each axis role splits.
const char *meshHelp();

/// The name of a schedule, or the path of a table.
OptionField scheduleField(std::string &field);

} // namespace kerf

#endif // KERF_LAYOUT_OPTIONFIELDS_H
