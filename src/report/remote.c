#include "report/remote.h"

#include "abi/attach_protocol.h"
#include "support/diagnostic.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_IN_SECONDS = 120 };

// -1 unless that very process listens there: anyone can bind any abstract name.
static int connect_to(pid_t pid, int copy) {
  struct sockaddr_un address;
  socklen_t length = attach_address(&address, pid, copy);
  int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (connection < 0)
    fatal("cannot create a socket: %s", strerror(errno));
  struct timeval patience = {.tv_sec = PATIENCE_IN_SECONDS};
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (connect(connection, (struct sockaddr *)&address, length) == 0 &&
      attach_peer(connection).pid == pid)
    return connection;
  close(connection);
  return -1;
}

static void exchange(pid_t pid, int connection, char request, Strings *answers) {
  char reply[PATH_MAX + 2] = "";
  send(connection, &request, 1, MSG_NOSIGNAL);
  if (recv(connection, reply, sizeof reply - 1, 0) <= 0)
    fatal("process %d did not answer\nIt may be stopped, or may have just ended.", pid);
  if (reply[0] != ATTACH_DONE)
    fatal("process %d %s", pid, reply + 1);
  if (reply[1] && !strings_contain(answers, reply + 1))
    strings_add(answers, reply + 1);
}

static bool ask_every_copy(pid_t pid, char request, Strings *answers) {
  if (kill(pid, 0) != 0)
    fatal(errno == EPERM ? "process %d belongs to another user\nAttach as that user, or as root."
                         : "there is no process %d\nCheck the number with ps.",
          pid);
  bool is_prepared = false;
  for (int copy = 0; copy < ATTACH_MOST_COPIES; copy++) {
    int connection = connect_to(pid, copy);
    if (connection < 0)
      continue;
    is_prepared = true;
    exchange(pid, connection, request, answers);
    close(connection);
  }
  return is_prepared;
}

// A program that was started a moment ago may not be listening yet.
static Strings ask(pid_t pid, char request) {
  enum { MOST_ATTEMPTS = 100, PAUSE_IN_MICROSECONDS = 20000 };
  Strings answers = {0};
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    if (ask_every_copy(pid, request, &answers))
      return answers;
    usleep(PAUSE_IN_MICROSECONDS);
  }
  fatal("process %d was not prepared for attaching\nBuild it with --tool profile or --tool trace, "
        "and start it with INSTRUMENTOR_ATTACH=1.",
        pid);
}

void remote_start(pid_t pid) {
  Strings answers = ask(pid, ATTACH_START);
  strings_finish(&answers);
}

void remote_stop(pid_t pid, Text *paths) {
  Strings answers = ask(pid, ATTACH_STOP);
  FOR_EACH (path, &answers)
    text_printf(paths, "%s\n", *path);
  strings_finish(&answers);
}
