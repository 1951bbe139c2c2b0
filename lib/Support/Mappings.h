// The files that are mapped now, kept so that one that shrinks can be named.

#ifndef KERF_SUPPORT_MAPPINGS_H
#define KERF_SUPPORT_MAPPINGS_H

#include <string>
#include <string_view>

#include <sys/stat.h>

namespace kerf {

void noteMapping(std::string_view bytes, const std::string &path, const struct stat &status);
void forgetMapping(std::string_view bytes);

} // namespace kerf

#endif // KERF_SUPPORT_MAPPINGS_H
