// System calls whose usual names a program may have taken for itself: ISO C does not reserve `open`
// or `listen`. These behave as their namesakes do, but are never cancellation points.
#ifndef RT_CORE_SYSTEM_H
#define RT_CORE_SYSTEM_H

#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static inline pid_t system_getpid(void) {
  return (pid_t)syscall(SYS_getpid);
}

static inline int system_open(const char *path, int flags) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_LARGEFILE, DEFFILEMODE);
}

static inline int system_close(int descriptor) {
  return (int)syscall(SYS_close, descriptor);
}

static inline ssize_t system_read(int descriptor, void *bytes, size_t size) {
  return syscall(SYS_read, descriptor, bytes, size);
}

static inline ssize_t system_write(int descriptor, const void *bytes, size_t size) {
  return syscall(SYS_write, descriptor, bytes, size);
}

static inline void system_mkdir(const char *path) {
  syscall(SYS_mkdirat, AT_FDCWD, path, ACCESSPERMS);
}

static inline void system_unlink(const char *path) {
  syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

static inline int system_socket(int domain, int type) {
  return (int)syscall(SYS_socket, domain, type, 0);
}

static inline int system_bind(int descriptor, const void *address, socklen_t length) {
  return (int)syscall(SYS_bind, descriptor, address, length);
}

static inline int system_listen(int descriptor, int backlog) {
  return (int)syscall(SYS_listen, descriptor, backlog);
}

static inline void system_send(int descriptor, const void *bytes, size_t size) {
  syscall(SYS_sendto, descriptor, bytes, size, MSG_NOSIGNAL, NULL, 0);
}

static inline void system_shutdown(int descriptor) {
  syscall(SYS_shutdown, descriptor, SHUT_RDWR);
}

// Whether there is something to read in time.
static inline bool system_await(int descriptor, struct timespec patience) {
  return syscall(SYS_ppoll, &(struct pollfd){descriptor, POLLIN, 0}, 1, &patience, NULL, 0) == 1;
}

#endif
