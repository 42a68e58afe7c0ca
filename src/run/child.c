#include "run/child.h"

#include "run/bystander.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/guard.h"

#include <errno.h>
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

static sigset_t awaited_signals(void) {
  static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  sigset_t set;
  sigemptyset(&set);
  FOR_EACH_IN_ARRAY (number, numbers)
    sigaddset(&set, *number);
  return set;
}

static bool asks_to_end(int number) {
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

// What the terminal sends has reached the child too, and so has all that is sent to its group.
// But only the leader of a session hears of a hang-up.
static bool is_for_child(const siginfo_t *sent, pid_t child, Bystander *bystander) {
  if (sent->si_signo == SIGCHLD)
    return false;
  if (bystander_has_got(bystander, sent->si_signo) && getpgid(child) == getpgrp())
    return false;
  if (sent->si_signo == SIGHUP && getsid(0) == getpid())
    return true;
  return sent->si_code <= SI_USER && sent->si_pid != child;
}

static Ending wait_and_forward(pid_t child, const sigset_t *awaited, Bystander *bystander) {
  Ending ending = {0};
  for (siginfo_t sent; waitpid(child, &ending.status, WNOHANG) == 0;) {
    int number = sigwaitinfo(awaited, &sent);
    if (number > 0 && is_for_child(&sent, child, bystander))
      kill(child, number);
    ending.was_interrupted |= asks_to_end(number) && sent.si_pid != child;
  }
  // The signal that has ended the child is not to end us too.
  for (int number; (number = sigtimedwait(awaited, NULL, &(struct timespec){0})) > 0;)
    ending.was_interrupted |= asks_to_end(number);
  return ending;
}

Ending child_do(int (*work)(void *context), void *context) {
  sigset_t awaited = awaited_signals(), original;
  sigprocmask(SIG_BLOCK, &awaited, &original);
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
  Ending ending = wait_and_forward(child, &awaited, &bystander);
  bystander_stop(&bystander);
  signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &original, NULL);
  return ending;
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

Ending child_run(const Strings *command, const Strings *settings) {
  Start start = {command, .settings = settings};
  sigaction(SIGCHLD, NULL, &start.on_child);
  return child_do(become_command, &start);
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
