// A thread that waits for `instrumentor attach` and `detach`.
#include "core/calls.h"

#include "core/attach_protocol.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/tool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECK_INTERVAL_MS = 500 };

static int listener = -1;
static ino_t listener_inode;
static pthread_t server;
static bool has_server;
static atomic_bool is_closing;

// A daemon closes descriptors that it never opened, and then uses their numbers.
static bool still_has_listener(void) {
  struct stat status;
  return fstat(listener, &status) == 0 && S_ISSOCK(status.st_mode) &&
         status.st_ino == listener_inode;
}

static bool open_listener(void) {
  listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  struct stat status;
  if (listener < 0 || fstat(listener, &status) != 0)
    return false;
  listener_inode = status.st_ino;
  for (int copy = 0; copy < ATTACH_MOST_COPIES; copy++) {
    struct sockaddr_un address;
    socklen_t length = attach_address(&address, getpid(), copy);
    if (bind(listener, (struct sockaddr *)&address, length) == 0)
      return listen(listener, ATTACH_MOST_COPIES) == 0;
  }
  return false;
}

static void reply(int connection, char status, const char *text) {
  Buffer message = {0};
  buffer_append_bytes(&message, &status, 1);
  buffer_append(&message, text);
  send(connection, message.data, message.length, MSG_NOSIGNAL);
  buffer_finish(&message);
}

static void obey(int connection, char request) {
  if (request == ATTACH_START && is_recording) {
    reply(connection, ATTACH_REFUSED, "is already recording\nDetach first.");
  } else if (request == ATTACH_START) {
    recording_start();
    reply(connection, ATTACH_DONE, "");
  } else if (request != ATTACH_STOP || !is_recording) {
    reply(connection, ATTACH_REFUSED, "is not recording\nAttach first.");
  } else {
    const char *path = recording_stop();
    reply(connection, path ? ATTACH_DONE : ATTACH_REFUSED,
          path ? path : "could not write its result\nIts stderr or log file says why.");
  }
}

static void answer(int connection) {
  uid_t user = attach_peer(connection).uid;
  struct pollfd readable = {connection, POLLIN, 0};
  char request;
  if (poll(&readable, 1, CHECK_INTERVAL_MS) != 1 || recv(connection, &request, 1, 0) != 1)
    return;
  if (user != 0 && user != geteuid()) {
    reply(connection, ATTACH_REFUSED, "belongs to another user\nAttach as that user, or as root.");
  } else if (process_lock()) {
    obey(connection, request);
    process_unlock();
  }
}

// After pthread_exit in main, the process ends with its last thread, which must not be ours.
static bool is_last_thread(void) {
  Buffer status = {0};
  bool is_last = buffer_append_file(&status, "/proc/self/status") &&
                 strstr(status.data, "\nState:\tZ") && strstr(status.data, "\nThreads:\t2\n");
  buffer_finish(&status);
  return is_last;
}

static void *serve(void *unused) {
  // What this thread calls is not the program's doing, so its hooks see it as always busy.
  static Thread never_recorded = {.hook_stack = UINTPTR_MAX};
  current_thread = &never_recorded;
  while (!is_closing && !is_last_thread()) {
    poll(&(struct pollfd){listener, POLLIN, 0}, 1, CHECK_INTERVAL_MS);
    if (is_closing || (!still_has_listener() && !open_listener()))
      break;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection >= 0) {
      answer(connection);
      close(connection);
    }
  }
  return unused;
}

void attach_listen(void) {
  // The program's signals must go to its own threads.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  has_server = open_listener() && (errno = pthread_create(&server, NULL, serve, NULL)) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!has_server)
    log_message(LOG_ERROR, "cannot wait for 'instrumentor attach': %s", strerror(errno));
}

void attach_listen_in_child(void) {
  if (still_has_listener())
    close(listener);
  attach_listen();
}

void attach_close(void) {
  if (!has_server)
    return;
  is_closing = true;
  if (still_has_listener())
    shutdown(listener, SHUT_RDWR);
  if (!pthread_equal(server, pthread_self()))
    pthread_join(server, NULL);
  if (still_has_listener())
    close(listener);
}
