#include "support/errand.h"

#include "support/file.h"
#include "support/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_second_cpu(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1;
}

// The copy fails in silence: the original will meet the same trouble, and report it.
static void become_silent_copy(pid_t original, int kept_descriptor) {
  guard_forget_all();
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != original)
    _exit(EXIT_FAILURE);
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
    if (descriptor != kept_descriptor)
      close(descriptor);
}

Errand errand_start(Text (*work)(void *context), void *context) {
  int ends[2];
  if (!has_second_cpu() || pipe2(ends, O_CLOEXEC) != 0)
    return (Errand){0};
  pid_t original = getpid(), child = fork();
  if (child == 0) {
    become_silent_copy(original, ends[1]);
    Text answer = work(context);
    _exit(descriptor_write_all(ends[1], answer.data, answer.length) ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  close(ends[1]);
  if (child > 0)
    return (Errand){child, ends[0]};
  close(ends[0]);
  return (Errand){0};
}

bool errand_collect(Errand errand, Text *answer) {
  if (!errand.child)
    return false;
  int error = descriptor_read_all(errand.descriptor, NO_SIZE_LIMIT, answer), status = 0;
  close(errand.descriptor);
  if (error)
    kill(errand.child, SIGKILL);
  bool is_whole = TEMP_FAILURE_RETRY(waitpid(errand.child, &status, 0)) > 0 && !status && !error;
  if (!is_whole)
    text_finish(answer);
  return is_whole;
}
