// The life of the runtime in a process: its start, forks, and its end.
#include "core/tool.h"

#include "core/log.h"
#include "core/result.h"
#include "core/settings.h"
#include "core/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

// Ahead of the modules' hooks at 1000 and of the program's own constructors, and the last to end.
#define PRIORITY 101

static atomic_bool is_active;
// The process that the recorded data belongs to. A vfork child shares it, and must leave it alone.
static pid_t owner;
static const void *_Atomic lock_holder;
static _Thread_local bool is_locked_for_fork;

bool process_is_active(void) {
  return is_active;
}

bool process_lock(void) {
  const void *self = &is_locked_for_fork;
  for (const void *holder = NULL; !atomic_compare_exchange_strong(&lock_holder, &holder, self);
       holder = NULL) {
    if (holder == self)
      return false;
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
  return true;
}

void process_unlock(void) {
  lock_holder = NULL;
}

static void before_fork(void) {
  int error = errno;
  is_locked_for_fork = process_lock();
  errno = error;
}

static void after_fork(void) {
  if (is_locked_for_fork)
    process_unlock();
}

static void after_fork_in_child(void) {
  int error = errno;
  if (is_active) {
    owner = system_getpid();
    result_start(true);
    recorder_forget_parent();
  }
  after_fork();
  errno = error;
}

void process_flush(void) {
  int error = errno, cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  if (is_active && system_getpid() == owner && process_lock()) {
    if (recorder_drain())
      result_write();
    process_unlock();
  }
  pthread_setcancelstate(cancellation, NULL);
  errno = error;
}

__attribute__((constructor(PRIORITY))) static void start(void) {
  int error = errno;
  settings_load();
  if (setting_number(SETTING_ENABLED) && settings_admit_rank()) {
    owner = system_getpid();
    result_start(false);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
    is_active = true;
    recorder_start();
    log_message(LOG_DEBUG, "the %s tool has started in process %d", tool.name, (int)owner);
  }
  errno = error;
}

__attribute__((destructor(PRIORITY))) static void finish(void) {
  if (!is_active || system_getpid() != owner)
    return;
  int error = errno;
  recorder_stop();
  process_flush();
  is_active = false;
  errno = error;
}
