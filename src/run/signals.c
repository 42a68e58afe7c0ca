#include "run/signals.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct timespec no_wait;

static sigset_t only(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

static bool asks_to_end(int number) {
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

// Those who end a job may go through its processes one by one, or send first to us and then to all.
// As in any process, copies of a signal that come at once are one, unless it is a real-time one.
static bool was_sent_to_group(int number, Bystander *bystander) {
  enum { PATIENCE_MS = 20 };
  sigset_t same = only(number);
  if (!bystander_has_got(bystander, number, asks_to_end(number) ? PATIENCE_MS : 0))
    return false;
  while (number < SIGRTMIN && sigtimedwait(&same, NULL, &no_wait) > 0)
    bystander_has_got(bystander, number, 0);
  return true;
}

static bool is_for_child(const siginfo_t *sent, pid_t child, Bystander *bystander) {
  if (sent->si_signo == SIGCHLD)
    return false;
  bool has_got_it = was_sent_to_group(sent->si_signo, bystander) && getpgid(child) == getpgrp();
  return !has_got_it && !(sent->si_code <= SI_USER && sent->si_pid == child);
}

static bool is_in_foreground(void) {
  int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0)
    return false;
  bool is_ours = tcgetpgrp(terminal) == getpgrp();
  close(terminal);
  return is_ours;
}

// The shell watches us, and not the child. But a script that pauses the child with SIGSTOP would
// not know that it has to wake us too.
static void stop_like_child(int number) {
  sigset_t same = only(number);
  if (number == SIGSTOP && !is_in_foreground())
    return;
  void (*handler)(int) = signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &same, NULL);
  sigprocmask(SIG_BLOCK, &same, NULL);
  signal(number, handler);
}

Ending signals_relay(pid_t child, Bystander *bystander) {
  Ending ending = {0};
  sigset_t all;
  sigfillset(&all);
  for (pid_t changed; (changed = waitpid(child, &ending.status, WNOHANG | WUNTRACED)) >= 0;) {
    siginfo_t sent;
    if (changed && !WIFSTOPPED(ending.status))
      break;
    if (changed)
      stop_like_child(WSTOPSIG(ending.status));
    if (changed || sigwaitinfo(&all, &sent) < 0)
      continue;
    if (is_for_child(&sent, child, bystander))
      kill(child, sent.si_signo);
    ending.was_interrupted |= asks_to_end(sent.si_signo) && sent.si_pid != child;
  }
  // The signal that has ended the child is not to end us too.
  for (int number; (number = sigtimedwait(&all, NULL, &no_wait)) > 0;)
    ending.was_interrupted |= asks_to_end(number);
  return ending;
}
