#include "support/output.h"

#include "support/diagnostic.h"
#include "support/file.h"
#include "support/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

typedef struct {
  char *temporary, *destination;
} StagedFile;

static VECTOR(StagedFile) staged;

static _Noreturn void fail_to_write(const char *path, int error) {
  const char *remedy = "Check that the folder exists and that you may write there.";
  if (error == ENOSPC || error == EDQUOT || error == EFBIG)
    remedy = "Make room, or write somewhere else.";
  else if (error == EPIPE)
    remedy = "The program that was reading the output has stopped.";
  fatal("%s: cannot write: %s\n%s", path, strerror(error), remedy);
}

static int write_and_close(int descriptor, const char *bytes, size_t length) {
  if (descriptor < 0)
    return errno;
  int error = descriptor_write_all(descriptor, bytes, length);
  return close(descriptor) != 0 && !error ? errno : error;
}

// Links in /proc, which /dev/stdout is one of, name an open file and not a path.
static bool is_in_proc(const char *path) {
  char *folder = path_folder(path);
  struct statfs system;
  bool found = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
  free(folder);
  return found;
}

// The regular file, existing or not, that `path` leads to. Null for anything else.
static char *replaceable_file(const char *path) {
  char *current = string_copy(path);
  for (int links = 0; links < MOST_LINKS && !is_in_proc(current); links++) {
    struct stat status;
    if (lstat(current, &status) != 0 || S_ISREG(status.st_mode))
      return current;
    char target[PATH_MAX] = "";
    if (readlink(current, target, sizeof target - 1) < 0)
      break;
    char *next = path_beside(current, target);
    free(current);
    current = next;
  }
  free(current);
  return NULL;
}

static mode_t mode_for(const char *destination) {
  struct stat status;
  if (stat(destination, &status) == 0)
    return status.st_mode & ACCESSPERMS;
  mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

// Returns its descriptor, or -1.
static int create_temporary(StagedFile *file) {
  file->temporary = path_beside(file->destination, ".instrumentor-XXXXXX");
  int descriptor = mkostemp(file->temporary, O_CLOEXEC);
  if (descriptor >= 0) {
    guard_remove_at_exit(file->temporary);
    fchmod(descriptor, mode_for(file->destination));
  }
  return descriptor;
}

static int put_in_place(const StagedFile *file) {
  if (rename(file->temporary, file->destination) != 0)
    return errno;
  guard_forget(file->temporary);
  return 0;
}

static void staged_file_finish(StagedFile *file) {
  free(file->temporary);
  free(file->destination);
}

bool output_is_stdout(const char *path) {
  return !path || string_equals(path, "-");
}

Sink sink_open(const char *path) {
  if (output_is_stdout(path))
    return (Sink){.name = "<stdout>", .descriptor = STDOUT_FILENO};
  StagedFile file = {.destination = replaceable_file(path)};
  Sink sink = {.name = path,
               .descriptor = file.destination ? create_temporary(&file)
                                              : open(path, O_WRONLY | O_APPEND | O_CLOEXEC)};
  int error = errno;
  if (file.destination)
    vector_push(&staged, file);
  if (sink.descriptor < 0)
    fail_to_write(path, error);
  return sink;
}

Sink sink_in_memory(void) {
  return (Sink){.descriptor = -1};
}

static void close_descriptor(const Sink *sink) {
  if (sink->descriptor != STDOUT_FILENO && close(sink->descriptor) != 0)
    fail_to_write(sink->name, errno);
}

void output_stage(const char *path, const void *bytes, size_t length) {
  Sink sink = sink_open(path);
  int error = descriptor_write_all(sink.descriptor, bytes, length);
  if (error)
    fail_to_write(sink.name, error);
  close_descriptor(&sink);
}

static void write_text(Sink *sink) {
  int error = descriptor_write_all(sink->descriptor, sink->text.data, sink->text.length);
  if (error == EPIPE)
    exit(STATUS_DONE);
  if (error)
    fail_to_write(sink->name, error);
  sink->text.length = 0;
}

void sink_drain(Sink *sink) {
  enum { MUCH = 1 << 16 };
  if (sink->text.length >= MUCH && sink->name)
    write_text(sink);
}

void sink_close(Sink *sink) {
  write_text(sink);
  text_finish(&sink->text);
  close_descriptor(sink);
  output_commit();
}

void output_commit(void) {
  FOR_EACH (file, &staged) {
    int error = put_in_place(file);
    if (error)
      fail_to_write(file->destination, error);
    staged_file_finish(file);
  }
  vector_finish(&staged);
}

void output_write(const char *path, const Text *text) {
  output_stage(path, text->data, text->length);
  output_commit();
}

int output_try_replace(const char *path, const Text *text) {
  StagedFile file = {.destination = string_copy(path)};
  int error = write_and_close(create_temporary(&file), text->data, text->length);
  if (!error)
    error = put_in_place(&file);
  staged_file_finish(&file);
  return error;
}
