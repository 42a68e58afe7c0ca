// A thread that waits for `instrumentor attach` and `detach`.
#include "core/calls.h"

#include "abi/attach_protocol.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/system.h"
#include "core/tool.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct timespec check_interval = {.tv_nsec = 500000000};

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
  listener = system_socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);
  struct stat status;
  if (listener < 0 || fstat(listener, &status) != 0)
    return false;
  listener_inode = status.st_ino;
  for (int copy = 0; copy < ATTACH_MOST_COPIES; copy++) {
    struct sockaddr_un address;
    socklen_t length = attach_address(&address, system_getpid(), copy);
    if (system_bind(listener, &address, length) == 0)
      return system_listen(listener, ATTACH_MOST_COPIES) == 0;
  }
  return false;
}

static void reply(int connection, char status, const char *text) {
  Buffer message = {0};
  buffer_append_bytes(&message, &status, 1);
  buffer_append(&message, text);
  system_send(connection, message.data, message.length);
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
  char request = 0;
  if (!system_await(connection, check_interval) || system_read(connection, &request, 1) != 1)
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
    system_await(listener, check_interval);
    if (is_closing || (!still_has_listener() && !open_listener()))
      break;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection >= 0) {
      answer(connection);
      system_close(connection);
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
    system_close(listener);
  attach_listen();
}

void attach_close(void) {
  if (!has_server)
    return;
  is_closing = true;
  if (still_has_listener())
    system_shutdown(listener);
  if (!pthread_equal(server, pthread_self()))
    pthread_join(server, NULL);
  if (still_has_listener())
    system_close(listener);
}
