// Messages from the runtime, which never disturb the program.
#ifndef RT_CORE_LOG_H
#define RT_CORE_LOG_H

#include "core/files.h"

// From LOG_TRACE on, in the order of the LOG_LEVEL setting, whose "off" lets only LOG_ALWAYS pass.
typedef enum { LOG_TRACE, LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_ALWAYS } LogLevel;

// Added to a level for the further lines of a message, which have no prefix.
enum { LOG_CONTINUED = 8 };

typedef struct {
  LogLevel least;
  // Null for stderr.
  const char *path;
  // A program that has closed stderr may have a file of its own under that number.
  FileId original_stderr;
  // A message is put together here, since the stack may be small.
  char line[2 * LONGEST_PATH];
} Log;

// An empty `path` means stderr.
void log_start(Log *log, Heap *heap, LogLevel least, const char *path);
__attribute__((format(printf, 3, 4))) void log_message(Log *log, unsigned level, const char *format,
                                                       ...);

#endif
