// Messages from the runtime, which never disturb the program.
#ifndef RT_CORE_LOG_H
#define RT_CORE_LOG_H

#include <stdbool.h>
#include <stddef.h>

// From LOG_TRACE on, in the order of the LOG_LEVEL setting, whose "off" lets only LOG_ALWAYS pass.
typedef enum {
  LOG_NEVER = -1,
  LOG_TRACE,
  LOG_DEBUG,
  LOG_INFO,
  LOG_WARN,
  LOG_ERROR,
  LOG_ALWAYS
} LogLevel;

// An empty `path` means stderr.
void log_start(LogLevel least, const char *path);
__attribute__((format(printf, 2, 3))) void log_message(LogLevel level, const char *format, ...);

// A closed pipe or a size limit gives false here, and no signal.
bool write_quietly(int descriptor, const char *bytes, size_t length);

#endif
