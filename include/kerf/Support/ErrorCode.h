// The errors that some caller tells apart from the rest.

#ifndef KERF_SUPPORT_ERRORCODE_H
#define KERF_SUPPORT_ERRORCODE_H

namespace kerf {

enum class ErrorCode {
  Other,
};

} // namespace kerf

#endif // KERF_SUPPORT_ERRORCODE_H
