#include "run/bystander.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// It becomes another program, so that `killall instrumentor` does not pass for a signal to all.
Bystander bystander_start(void) {
  pid_t parent = getpid(), pid = fork();
  if (pid)
    return (Bystander){pid};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  if (getppid() == parent)
    execlp("sleep", "sleep", "infinity", (char *)NULL);
  _exit(0);
}

// A sender may go through the processes one by one.
bool bystander_has_got(Bystander *bystander, int number) {
  enum { MOST_LOOKS = 50, NS_BETWEEN_LOOKS = 1000000 };
  for (int i = 0, status; i < MOST_LOOKS && bystander->pid > 0; i++) {
    if (waitpid(bystander->pid, &status, WNOHANG) == bystander->pid) {
      *bystander = bystander_start();
      return WIFSIGNALED(status) && WTERMSIG(status) == number;
    }
    nanosleep(&(struct timespec){.tv_nsec = NS_BETWEEN_LOOKS}, NULL);
  }
  return false;
}

void bystander_stop(Bystander *bystander) {
  if (bystander->pid > 0 && kill(bystander->pid, SIGKILL) == 0)
    waitpid(bystander->pid, NULL, 0);
  bystander->pid = 0;
}
