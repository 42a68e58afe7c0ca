#include "services/symbolizer.h"

#include "abi/rust_names.h"
#include "core/text.h"
#include "services/state.h"

#include <sys/wait.h>

enum { STDOUT = 1, STDERR = 2 };

static long fork_with_signal(int signal) {
  return SYSTEM(SYS_clone, signal);
}

static void wait_for(long child) {
  while (child > 0 && SYSTEM(SYS_wait4, child, NULL, __WALL, NULL) == -EINTR)
    continue;
}

// The program must not hear of a child. One that ends with no signal is not seen by `wait` either,
// but an exec would give it SIGCHLD. So the symbolizer is that child's child.
static void run_unseen(char *const *command, int output) {
  long child = fork_with_signal(0);
  if (child) {
    wait_for(child);
    return;
  }
  long grandchild = fork_with_signal(SIGCHLD);
  if (!grandchild) {
    int copy = (int)SYSTEM(SYS_fcntl, output, F_DUPFD, STDERR + 1);
    SYSTEM(SYS_dup3, copy, STDOUT, 0);
    SYSTEM(SYS_close, STDERR);
    system_open(AT_FDCWD, "/dev/null", O_WRONLY);
    SYSTEM(SYS_fcntl, STDERR, F_SETFD, 0);
    SYSTEM(SYS_execve, command[0], command, &(char *){NULL});
  }
  wait_for(grandchild);
  SYSTEM(SYS_exit_group, 0);
}

static char *capture(Heap *heap, char *const *command) {
  int output = (int)SYSTEM(SYS_memfd_create, "instrumentor", MFD_CLOEXEC);
  if (output < 0)
    return NULL;
  run_unseen(command, output);
  size_t size = (size_t)file_status(output, "").size;
  char *text = size ? heap_allocate(heap, size + 1) : NULL;
  if (text)
    system_read_at(output, text, size, 0);
  SYSTEM(SYS_close, output);
  return text;
}

static char *argument_for(Heap *heap, const Step *step) {
  const char *path = step->mapping->path, *quote = path[text_span_until(path, "\"")] ? "'" : "\"";
  size_t size = strlen(path) + sizeof "'' 0xffffffff";
  char *argument = heap_allocate(heap, size);
  if (argument)
    text_format(argument, size, "%s%s%s 0x%x", quote, path, quote, step->address);
  return argument;
}

// A filter that the program has set for itself is unlikely to let it start another.
static bool may_run(const Process *process, const char *path) {
  const uint64_t most_ns = UINT64_C(5000000000);
  return path && !text_equals(path, "off") && process->services->symbolizing_ns < most_ns &&
         !auxiliary_value(AT_SECURE) &&
         (process->services->has_inherited_filter || !has_seccomp_filter());
}

char *symbolizer_run(Process *process, const char *usual_path, const Step *steps, size_t count) {
  const char *chosen = process->settings.texts[SETTING_SYMBOLIZER],
             *path = *chosen ? chosen : usual_path;
  Heap *heap = &process->heap;
  char **command =
      may_run(process, path) ? heap_allocate(heap, (count + 2) * sizeof *command) : NULL;
  if (!command)
    return NULL;
  size_t length = 0;
  command[length++] = heap_copy_text(heap, path);
  for (size_t i = 0; i < count; i++)
    if (steps[i].mapping)
      command[length++] = argument_for(heap, &steps[i]);
  uint64_t start = system_nanoseconds();
  char *answers = length > 1 && command[0] && command[1] ? capture(heap, command) : NULL;
  process->services->symbolizing_ns += system_nanoseconds() - start;
  while (length)
    heap_free(heap, command[--length]);
  heap_free(heap, command);
  return answers;
}

static char *take_line(char **cursor) {
  char *line = *cursor;
  *cursor += text_span_until(line, "\n");
  if (**cursor)
    *(*cursor)++ = '\0';
  return line;
}

// Cuts off what follows the last colon, and returns that.
static const char *cut_last_field(char *text) {
  char *field = text + strlen(text);
  while (field != text && field[-1] != ':')
    field--;
  if (field != text)
    field[-1] = '\0';
  return field;
}

// A frame is a line with its function, and one with FILE:LINE:COLUMN. An empty line ends the
// answer.
bool symbolizer_next(char **cursor, SourceLine *frame) {
  char *function = take_line(cursor);
  if (!*function)
    return false;
  char *file = take_line(cursor);
  cut_last_field(file);
  const char *digits = cut_last_field(file);
  uint64_t line;
  text_scan_number(&digits, &line);
  rust_unescape(function);
  *frame = (SourceLine){text_equals(function, "??") ? "" : function,
                        text_equals(file, "??") ? "" : file, (uint32_t)line};
  return true;
}
