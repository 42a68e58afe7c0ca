#include "support/guard.h"

#include "support/diagnostic.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TEMPORARIES = 64, MEBIBYTE = 1 << 20 };

// Signal handlers read all of this, so none of it is ever reallocated.
static char *volatile temporaries[MOST_TEMPORARIES];
static char current_file[PATH_MAX];
static const char *volatile crash_meaning =
    "instrumentor crashed\n  This is a bug; please report it.";
static volatile pid_t running_child;
static volatile bool dies_of_interrupts;
static struct rlimit original_data_limit;

// Only system calls, since this runs in signal handlers.
static void remove_tree(int parent, const char *name) {
  if (unlinkat(parent, name, 0) == 0)
    return;
  int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0)
    return;
  _Alignas(struct dirent64) char buffer[2048];
  for (ssize_t size; (size = getdents64(folder, buffer, sizeof buffer)) > 0;)
    for (ssize_t offset = 0; offset < size;) {
      const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
        remove_tree(folder, entry->d_name);
      offset += entry->d_reclen;
    }
  close(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_temporaries(void) {
  FOR_EACH_IN_ARRAY (path, temporaries)
    if (*path)
      remove_tree(AT_FDCWD, *path);
}

static _Noreturn void fail_from_signal(const char *message) {
  const char *pieces[] = {"instrumentor: error: ", current_file, *current_file ? ": " : "", message,
                          "\n"};
  remove_temporaries();
  FOR_EACH_IN_ARRAY (piece, pieces)
    if (write(STDERR_FILENO, *piece, strlen(*piece)) < 0)
      break;
  _exit(STATUS_FAILED);
}

static void on_crash(int signal_number) {
  (void)signal_number;
  fail_from_signal(crash_meaning);
}

static void on_interrupt(int signal_number) {
  if (running_child) {
    kill(running_child, signal_number);
    waitpid(running_child, NULL, 0);
  }
  if (!dies_of_interrupts)
    fail_from_signal("interrupted");
  remove_temporaries();
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

void guard_die_of_interrupts(void) {
  dies_of_interrupts = true;
}

// A handler rather than SIG_IGN, which children would inherit. The write then fails with an errno.
static void on_failed_write(int signal_number) {
  (void)signal_number;
}

static void handle(int signal_number, void (*handler)(int)) {
  struct sigaction action;
  sigaction(signal_number, NULL, &action);
  if (action.sa_handler == SIG_IGN) // As under nohup.
    return;
  action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigfillset(&action.sa_mask);
  sigaction(signal_number, &action, NULL);
}

void guard_install(void) {
  // A stack overflow is one of the crashes.
  static char stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);

  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGVTALRM};
  static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  FOR_EACH_IN_ARRAY (number, crashes)
    handle(*number, on_crash);
  FOR_EACH_IN_ARRAY (number, interrupts)
    handle(*number, on_interrupt);
  handle(SIGPIPE, on_failed_write);
  handle(SIGXFSZ, on_failed_write);
  atexit(remove_temporaries);
  at_quick_exit(remove_temporaries);
}

void guard_describe(const char *file, const char *meaning_of_crash) {
  snprintf(current_file, sizeof current_file, "%s", file);
  crash_meaning = meaning_of_crash;
}

void guard_fail(const char *detail) {
  diagnose(SEVERITY_ERROR, "%s: %s", current_file, detail);
  fail_from_signal(crash_meaning);
}

// The limit counts what is mapped already, which under a sanitizer is terabytes.
static rlim_t mapped_bytes(void) {
  char line[64] = "";
  FILE *statm = fopen("/proc/self/statm", "re");
  if (statm) {
    if (!fgets(line, sizeof line, statm))
      line[0] = '\0';
    fclose(statm);
  }
  return strtoull(line, NULL, 10) * (rlim_t)getpagesize();
}

void guard_limit_resources(size_t input_size) {
  getrlimit(RLIMIT_DATA, &original_data_limit);
  struct rlimit limit = original_data_limit;
  rlim_t allowed = mapped_bytes() + (rlim_t)1024 * MEBIBYTE + (rlim_t)256 * input_size;
  if (allowed < limit.rlim_cur)
    limit.rlim_cur = allowed;
  setrlimit(RLIMIT_DATA, &limit);
  time_t seconds = 5 + (time_t)(30 * input_size / MEBIBYTE);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

void guard_lift_limits(void) {
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
  setrlimit(RLIMIT_DATA, &original_data_limit);
}

void guard_remove_at_exit(const char *path) {
  FOR_EACH_IN_ARRAY (slot, temporaries)
    if (!*slot) {
      *slot = string_copy(path);
      return;
    }
  remove_tree(AT_FDCWD, path);
  fatal("more than %d output files at once", MOST_TEMPORARIES);
}

void guard_forget(const char *path) {
  FOR_EACH_IN_ARRAY (slot, temporaries) {
    char *held = *slot;
    if (held && string_equals(held, path)) {
      *slot = NULL;
      free(held);
    }
  }
}

void guard_forget_all(void) {
  FOR_EACH_IN_ARRAY (slot, temporaries)
    *slot = NULL;
}

void guard_watch_child(pid_t child) {
  running_child = child;
}
