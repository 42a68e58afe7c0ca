// How `instrumentor attach` talks to a program: one request byte over an abstract Unix socket, and
// one reply of a status byte and a text.
#ifndef ABI_ATTACH_PROTOCOL_H
#define ABI_ATTACH_PROTOCOL_H

#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
  ATTACH_START = 'a',
  ATTACH_STOP = 'd',
  // The text is the result's path, if there is one.
  ATTACH_DONE = '+',
  // The text continues "process PID ".
  ATTACH_REFUSED = '-',
  // Libraries that hide their symbols each have a copy of the runtime, and so a socket.
  ATTACH_MOST_COPIES = 32,
};

static inline socklen_t attach_address(struct sockaddr_un *address, pid_t pid, int copy) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "instrumentor-%d-%d",
                        (int)pid, copy);
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

// The kernel's word on who is at the other end. On failure, nobody.
static inline struct ucred attach_peer(int connection) {
  struct ucred peer = {.pid = -1, .uid = (uid_t)-1};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

#endif
