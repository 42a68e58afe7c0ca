#include "run/bystander.h"

#include "support/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  int number, patience_ms;
} Question;

// Else `pkill instrumentor` would reach both processes, and pass for a signal to the group.
static void take_another_name(void) {
  Text words = {0};
  file_try_read("/proc/self/cmdline", NO_SIZE_LIMIT, &words);
  memset(program_invocation_name, 0, words.length);
  text_finish(&words);
  prctl(PR_SET_NAME, "bystander");
}

static _Noreturn void answer_questions(int socket) {
  take_another_name();
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  for (Question asked; read(STDIN_FILENO, &asked, sizeof asked) == sizeof asked;) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, asked.number);
    bool has_got =
        sigtimedwait(&set, NULL, &(struct timespec){0, asked.patience_ms * 1000000L}) > 0;
    send(STDIN_FILENO, &has_got, sizeof has_got, MSG_NOSIGNAL);
  }
  _exit(0);
}

Bystander bystander_start(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return (Bystander){.socket = -1};
  Bystander bystander = {fork(), ends[0]};
  if (!bystander.pid) {
    close(ends[0]);
    answer_questions(ends[1]);
  }
  close(ends[1]);
  return bystander;
}

bool bystander_has_got(Bystander *bystander, int number, int patience_ms) {
  enum { MOST_MS_TO_ANSWER = 2000 };
  Question question = {number, patience_ms};
  bool has_got;
  if (send(bystander->socket, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
      poll(&(struct pollfd){bystander->socket, .events = POLLIN}, 1, MOST_MS_TO_ANSWER) > 0 &&
      read(bystander->socket, &has_got, sizeof has_got) > 0)
    return has_got;
  // Somebody has killed or stopped it.
  bystander_stop(bystander);
  *bystander = bystander_start();
  return false;
}

void bystander_stop(Bystander *bystander) {
  if (bystander->pid > 0 && kill(bystander->pid, SIGKILL) == 0)
    waitpid(bystander->pid, NULL, 0);
  if (bystander->socket >= 0)
    close(bystander->socket);
}
