// Fails each call path that allocates once, and finds those whose failure the program does not
// check.
//
//   instrumentor cc --runtime fault_injector.c -O1 -g app.c -o app && ./app
//
// The failure happens in a forked child, which runs on with no input or output, while the program
// itself waits and then goes on as usual. So use it on tests that have one thread and change no
// files.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <instrumentor/tool.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

INSTRUMENTOR_TOOL(faults);
INSTRUMENTOR_TABLE(failures, (path call, text outcome), count);
INSTRUMENTOR_NUMBER_SETTING(seconds, 10);
INSTRUMENTOR_FILTER(pre_call,
                    "callee_name.matches(\"^(malloc|calloc|realloc|aligned_alloc|strn?dup)$\")");

static struct instrumentor_map tried;
static bool is_child;

static void *fail(void) {
  errno = ENOMEM;
  return NULL;
}

// From here on the child uses nothing of the kit's, and so leaves no result.
static void become_child(void) {
  is_child = true;
  int nowhere = open("/dev/null", O_RDWR);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    dup2(nowhere, stream);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  alarm((unsigned)seconds);
}

// To abort is a way to handle a failure.
static void judge(int status, instrumentor_path path, const char *callee_name,
                  const struct instrumentor_site *site) {
  int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const char *outcome = !signal             ? WEXITSTATUS(status) ? "gave up" : "went on"
                        : signal == SIGABRT ? "aborted"
                        : signal == SIGALRM ? "hung"
                                            : "crashed";
  failures(path, outcome)->count++;
  if (signal && signal != SIGABRT)
    instrumentor_finding_for(path, site, "the program %s when this %s failed", outcome,
                             callee_name);
}

void *__instrumentor_pre_call(void *callee, char *callee_name,
                              const struct instrumentor_site *site) {
  instrumentor_path path = is_child ? 0 : instrumentor_path_here(site);
  if (!path || instrumentor_map_put(&tried, path, true))
    return callee;
  int status, old_error = errno;
  pid_t child = fork();
  if (!child) {
    become_child();
    return (void *)fail;
  }
  if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child)
    judge(status, path, callee_name, site);
  else
    failures(path, "could not be tried")->count++;
  errno = old_error;
  return callee;
}
