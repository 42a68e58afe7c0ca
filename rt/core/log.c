#include "core/log.h"

#include "core/text.h"

enum { STDERR = 2 };

static int open_log(const char *path) {
  return system_open(AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT);
}

void log_start(Log *log, Heap *heap, LogLevel least, const char *path) {
  log->least = least;
  log->original_stderr = file_id(STDERR, "");
  if (!*path)
    return;
  int descriptor = open_log(path);
  if (descriptor < 0) {
    log_message(log, LOG_WARN, "%s: cannot write: %s; correct INSTRUMENTOR_LOG_FILE", path,
                text_of_error(descriptor));
    return;
  }
  SYSTEM(SYS_close, descriptor);
  log->path = path_absolute(heap, path);
}

void log_message(Log *log, unsigned level, const char *format, ...) {
  if (level % LOG_CONTINUED < log->least)
    return;
  size_t length =
      level & LOG_CONTINUED
          ? 0
          : text_format(log->line, sizeof log->line, "instrumentor: %s%s",
                        level == LOG_WARN ? "warning: " : "", level == LOG_ERROR ? "error: " : "");
  va_list arguments;
  va_start(arguments, format);
  length += text_format_list(log->line + length, sizeof log->line - length, format, arguments);
  va_end(arguments);
  log->line[length++] = '\n';

  int descriptor = log->path ? open_log(log->path) : -1;
  if (descriptor >= 0) {
    file_write(descriptor, log->line, length);
    SYSTEM(SYS_close, descriptor);
  } else if (file_is(STDERR, "", log->original_stderr) || file_ids_are_unknown()) {
    file_write(STDERR, log->line, length);
  }
}
