#include "core/log.h"

#include "core/memory.h"
#include "core/system.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static LogLevel least_level;
static const char *file;
static struct stat original_stderr;

bool write_quietly(int descriptor, const char *bytes, size_t length) {
  sigset_t fatal, previous;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &previous);
  ssize_t written = 0;
  while (length && (written = TEMP_FAILURE_RETRY(system_write(descriptor, bytes, length))) > 0) {
    bytes += written;
    length -= (size_t)written;
  }
  int error = errno;
  if (written < 0 && (error == EPIPE || error == EFBIG))
    sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  errno = error;
  return !length;
}

static int open_log(const char *path) {
  return system_open(path, O_WRONLY | O_APPEND | O_CREAT);
}

void log_start(LogLevel least, const char *path) {
  least_level = least;
  fstat(STDERR_FILENO, &original_stderr);
  if (!*path)
    return;
  int descriptor = open_log(path);
  if (descriptor < 0) {
    log_message(LOG_WARN, "%s: cannot write: %s; correct INSTRUMENTOR_LOG_FILE", path,
                strerror(errno));
    return;
  }
  system_close(descriptor);
  file = memory_keep_absolute_path(path);
}

// A program that has closed stderr may have a file of its own under that number.
static bool is_original_stderr(void) {
  struct stat now;
  return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == original_stderr.st_dev &&
         now.st_ino == original_stderr.st_ino;
}

void log_message(LogLevel level, const char *format, ...) {
  if (level < least_level)
    return;
  char line[PATH_MAX + 256] = "instrumentor: ";
  size_t length = strlen(line);
  if (level == LOG_WARN || level == LOG_ERROR)
    length += (size_t)sprintf(line + length, "%s: ", level == LOG_WARN ? "warning" : "error");
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + length, sizeof line - length - 1, format, arguments);
  va_end(arguments);
  length = strlen(line);
  line[length++] = '\n';

  int descriptor = file ? open_log(file) : -1;
  if (descriptor >= 0) {
    write_quietly(descriptor, line, length);
    system_close(descriptor);
  } else if (is_original_stderr()) {
    write_quietly(STDERR_FILENO, line, length);
  }
}
