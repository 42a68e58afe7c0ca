// What the core and a tool expect of each other. See "Adding a tool" in src/README.md.
#ifndef RT_CORE_TOOL_H
#define RT_CORE_TOOL_H

#include <stdbool.h>

typedef struct {
  const char *name;
  // The key of its records in a result.
  const char *records_key;
  // It is built on calls.h, rather than on counters.h.
  bool follows_calls;
} Tool;

// Each tool defines this.
extern const Tool tool;

// The recorder, which is calls.c or counters.c, defines these. All run under the process's lock.
void recorder_start(void);
// Adds all that was recorded so far to the result and starts afresh. False if nothing is due.
bool recorder_drain(void);
// In a forked child, forgets what the parent recorded.
void recorder_forget_parent(void);
// Without the lock, before the last drain: this code may be about to be unloaded.
void recorder_stop(void);

// The core defines these.

// False if the settings turn the tool off, or before the start or after the end.
bool process_is_active(void);
// False if this thread holds the lock already, as in a signal handler.
bool process_lock(void);
void process_unlock(void);
// For a call that replaces or ends the process without running destructors.
void process_flush(void);

#endif
