// Fails each call path that allocates once, and finds those whose failure the program does not
// check.
//
//   instrumentor cc --runtime fault_injector.c -O1 -g app.c -o app && ./app
//
// The failure happens in a forked child, which runs on with no output, while the program itself
// waits and then goes on as usual. So use it on tests that have one thread, create no files and
// share no memory.
#define _GNU_SOURCE 1
#include <errno.h>
#include <fcntl.h>
#include <instrumentor/tool.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

INSTRUMENTOR_TOOL(faults);
INSTRUMENTOR_TABLE(failures, (path call, text outcome), count);
INSTRUMENTOR_NUMBER_SETTING(seconds, 10);
// A call through a pointer has no name.
INSTRUMENTOR_FILTER(
    pre_call,
    "!callee_name || callee_name.matches(\"^(malloc|calloc|realloc|aligned_alloc|strn?dup|operator "
    "new.*)$\")");

static struct instrumentor_map tried;
static bool is_child, has_tried;

__attribute__((weak)) void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

static void *fail(void) {
  errno = ENOMEM;
  return NULL;
}

// Null unless the callee allocates.
static void *failing_form(void *callee, const char *name) {
  if (name)
    return strstr(name, "new") && !strstr(name, "nothrow") ? (void *)throw_bad_alloc : (void *)fail;
  return callee == malloc || callee == calloc || callee == realloc || callee == strdup
             ? (void *)fail
             : NULL;
}

// A child shares its parent's place in each file, so it gets copies of those that are read.
static void detach_from(int descriptor) {
  char path[32];
  struct stat status;
  if (fstat(descriptor, &status))
    return;
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  bool is_read = S_ISREG(status.st_mode) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  int copy = is_read ? open(path, O_RDONLY) : open("/dev/null", O_RDWR);
  if (copy < 0)
    _exit(EXIT_FAILURE);
  lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
  dup2(copy, descriptor);
  close(copy);
}

// From here on the child uses nothing of the kit's, and so leaves no result.
static void become_child(void) {
  enum { MOST_DESCRIPTORS = 1024 };
  is_child = true;
  for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
    detach_from(descriptor);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  alarm((unsigned)seconds);
}

// To abort is a way to handle a failure.
static void judge(int status, instrumentor_path path, const struct instrumentor_site *site) {
  int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const char *outcome = !signal             ? WEXITSTATUS(status) ? "gave up" : "went on"
                        : signal == SIGABRT ? "aborted"
                        : signal == SIGALRM ? "hung"
                                            : "crashed";
  failures(path, outcome)->count++;
  if (signal && signal != SIGABRT)
    instrumentor_finding_for(instrumentor_path_hash(path), site,
                             "the program %s when this allocation failed", outcome);
}

void *__instrumentor_pre_call(void *callee, char *callee_name,
                              const struct instrumentor_site *site) {
  void *failure = is_child ? NULL : failing_form(callee, callee_name);
  instrumentor_path path = failure ? instrumentor_path_here(site) : 0;
  if (!path || instrumentor_map_put(&tried, path, true))
    return callee;
  has_tried = true;
  int status, old_error = errno;
  // Unlike fork's, this child ends with no signal, which the program might handle or ignore.
  pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (!child) {
    become_child();
    return failure;
  }
  if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child)
    judge(status, path, site);
  else
    failures(path, "could not be tried")->count++;
  errno = old_error;
  return callee;
}

INSTRUMENTOR_ON_PROCESS_END {
  if (!has_tried && !is_child)
    instrumentor_caution("Nothing was tried, since no instrumented code called an allocator");
}
