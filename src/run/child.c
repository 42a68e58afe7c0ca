#include "run/child.h"

#include "support/diagnostic.h"
#include "support/file.h"
#include "support/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

static bool can_run(const char *path) {
  return file_is_regular(path) && access(path, X_OK) == 0;
}

static char *search_path(const char *name) {
  const char *path = getenv("PATH");
  for (const char *start = path ? path : "/bin:/usr/bin";; start = strchr(start, ':') + 1) {
    int length = (int)strcspn(start, ":");
    char *candidate = string_format("%.*s%s/%s", length, start, length ? "" : ".", name);
    if (can_run(candidate))
      return candidate;
    free(candidate);
    if (!strchr(start, ':'))
      return NULL;
  }
}

char *child_find_program(const char *name) {
  bool is_path = strchr(name, '/');
  char *found = !is_path ? search_path(name) : can_run(name) ? string_copy(name) : NULL;
  if (found)
    return found;
  bool is_there = is_path && file_exists(name);
  if (is_there)
    diagnose(SEVERITY_ERROR, "%s: cannot run: it is no executable file", name);
  else if (!is_path && can_run(name))
    diagnose(SEVERITY_ERROR, "%s: there is no such command\nFor the program here, write ./%s.",
             name, name);
  else
    diagnose(SEVERITY_ERROR, "%s: there is no such command", name);
  quick_exit(is_there ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
}

// Those that we have opened ourselves close at exec, and stay.
static void close_inherited_descriptors(void) {
  DIR *folder = opendir("/proc/self/fd");
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    if (descriptor > STDERR_FILENO && !(fcntl(descriptor, F_GETFD) & FD_CLOEXEC))
      close(descriptor);
  }
  if (folder)
    closedir(folder);
}

// Whoever is at the other end of a pipe must see it closed as soon as the child closes it. Only
// stderr stays, for the report.
static void let_go_of_streams(void) {
  close_inherited_descriptors();
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing <= STDOUT_FILENO)
    return;
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  close(nothing);
}

static Ending fork_and_wait(int (*work)(void *context), void *context, bool keeps_streams) {
  sigset_t all, original;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &original);
  // While it is ignored, there is no status to wait for.
  void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
  fflush(NULL);
  Bystander bystander = bystander_start();
  pid_t child = fork();
  if (child < 0)
    fatal("cannot start a process: %s", strerror(errno));
  if (!child) {
    guard_forget_all();
    // This signal is the only one that we cannot pass on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &original, NULL);
    quick_exit(work(context));
  }
  if (!keeps_streams)
    let_go_of_streams();
  Ending ending = signals_relay(child, &bystander);
  bystander_stop(&bystander);
  signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &original, NULL);
  return ending;
}

Ending child_do(int (*work)(void *context), void *context) {
  return fork_and_wait(work, context, true);
}

typedef struct {
  const Strings *command, *settings;
  struct sigaction on_child;
} Start;

static int become_command(void *context) {
  const Start *start = context;
  sigaction(SIGCHLD, &start->on_child, NULL);
  FOR_EACH (setting, start->settings)
    putenv(*setting);
  char **words = allocate(start->command->count + 1, sizeof *words);
  memcpy(words, start->command->items, start->command->count * sizeof *words);
  execvp(*words, words);
  int error = errno;
  diagnose(SEVERITY_ERROR, "%s: cannot run: %s", *words, strerror(error));
  free(words);
  return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

Ending child_run(const Strings *command, const Strings *settings, bool keeps_streams) {
  Start start = {command, .settings = settings};
  sigaction(SIGCHLD, NULL, &start.on_child);
  return fork_and_wait(become_command, &start, keeps_streams);
}

int child_pass_on_ending(int status) {
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  // A core of ours would take the place of the child's.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return STATUS_FAILED;
}

char *child_quote_command(const Strings *command) {
  Text text = {0};
  FOR_EACH (word, command) {
    const char *quote = **word && !strpbrk(*word, " \t\n\"'`\\$&|;<>()*?[]{}#~!") ? "" : "'";
    text_printf(&text, "%s%s", word == command->items ? "" : " ", quote);
    for (const char *letter = *word; *letter; letter++)
      text_printf(&text, *letter == '\'' ? "'\\%c'" : "%c", *letter);
    text_append(&text, quote);
  }
  return text_release(&text);
}
