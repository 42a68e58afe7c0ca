// What the core knows of its process. Every executable and library has a copy of the core's code,
// and they all work on one Process.
#ifndef RT_CORE_PROCESS_H
#define RT_CORE_PROCESS_H

#include "core/anchor.h"
#include "core/map.h"
#include "core/settings.h"
#include "core/store.h"

#include <threads.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// For a step of what runs millions of times.
#define HOT __attribute__((always_inline)) static inline

// A tool, by whichever executables and libraries have it. It outlives them.
typedef struct Tool {
  struct Tool *next;
  const ToolShape *shape;
  size_t shape_size;
  uint64_t hash;
  // In the current recording. Null if there was no room.
  StoreTool *record;
  // The rest of a shared store's tracks, among which some may be left for our seat.
  Ref unclaimed_tracks;
  // The store's name for this tool, or "".
  char store_name[LONGEST_NAME];
  HeldFile stream;
  // As in its record, and for the records of later recordings.
  bool saw_mixed_code, is_slowed, has_spans;
  uint16_t unknown_columns;
  struct Caution *cautions;
} Tool;

typedef struct ToolUse {
  struct ToolUse *next;
  const KitTool *kit;
} ToolUse;

// One executable or library.
typedef struct Copy {
  struct Copy *next;
  struct Process *process;
  KitPages *pages;
  ToolUse *tools;
  // Tells of the end of each thread that has run its code.
  tss_t thread_key;
  bool has_thread_key;
  // Its code is never unloaded: it is the executable, or `run` has preloaded it.
  bool is_permanent;
  // Its first destructor has run.
  bool is_stopping;
  // Its destructors have run. Its memory may be gone, and only its own code may touch it.
  bool has_stopped;
} Copy;

// A store and what refers to it. A forked child starts a new one, and so does a failed exec.
typedef struct {
  Store store;
  bool has_store;
  uint32_t generation;
  Map modules, findings;
  // The start of the stretch that the clock is measured over.
  uint64_t origin_ticks, origin_ns;
  // From thread pointers to the threads that run; and those that have ended, to be used again.
  Map threads;
  struct Thread *idle_threads;
  size_t thread_count, ended_count;
  bool has_lost_main_thread;
} Recording;

// The kernel zeroes this in a forked child, however the child was made.
typedef struct {
  // A thread pointer.
  uintptr_t lock_holder;
  uint32_t lock_waiters;
  // The recording is this process's own.
  bool is_current;
} ForkWitness;

typedef struct Process {
  Heap heap;
  ForkWitness *witness;
  Recording *recording;
  Tool *tools;
  // The copies that have not stopped, and the number that there have been.
  Copy *copies;
  size_t copy_count;
  ProcessIdentity identity;
  uint32_t parent_pid;
  uint64_t start_ticks;
  // Tells this program, on this machine, from others.
  uint64_t program;
  // Tells this build of it from others, on any machine.
  uint64_t build;
  // When false, the store is in memory and is never written.
  bool is_enabled;
  // Null unless the settings have switched recording off.
  Reserve *reserve;
  bool is_forked_child;
  // Only a preloaded library knows this.
  bool has_sanitizer;
  // `instrumentor run` has preloaded a tool.
  bool is_preloaded;
  // The sum of the hashes of the count tables that have been loaded; and the same for an ancestor,
  // whose result lists all of their lines.
  uint64_t modules, ancestors_modules;
  // Some module was rewritten before it was optimised, so its sites may have been inlined since.
  bool has_early_code;
  // Some tool runs in the program's own code, and not only when an allocator is called.
  bool has_hooks;
  // Its memory is not given back with the last copy: a tool may hold some, or the process is
  // ending.
  bool must_outlive_copies;
  // The results are written and the store is removed, for an exec that may yet fail.
  bool is_retired;
  // A library of version 0.1.0 is loaded, which replaces any file that has the name of its result.
  bool may_be_overwritten;
  bool has_warned_of_release;
  // The cache key while no store is mapped. See kit_header.
  uint64_t salt;
  struct Services *services;
  Settings settings;
  Folder folder;
  Log log;
} Process;

// Reads the settings. Null if there is no memory.
Process *process_create(bool is_enabled);
// Starts a recording, and leaves the old one, if any, to whatever still points to it.
bool process_begin_recording(Process *process);

typedef struct Lock {
  Process *process;
  uint64_t signal_mask;
} Lock;

void signals_hold_off(Lock *lock);
void signals_let_in(const Lock *lock);
// Also holds off signals. False if this thread has the lock already, as in the handler of a trap.
bool process_lock(Process *process, Lock *lock);
void process_unlock(Lock *lock);

// False in a vfork child, which shares its parent's recording, and in a forked one that has none
// yet.
bool process_is_own(const Process *process);

// The callback in any copy that has the tool, or null. It needs the lock.
KitFunction *process_find_callback(const Process *process, const Tool *tool, KitCallback which);

// Refines the length of a tick.
void process_calibrate(Process *process);

// Unlike the thread's id, this stays the same in a forked child.
static inline uintptr_t thread_pointer(void) {
  return (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t process_setting(const Process *process, SettingId id) {
  return process->settings.numbers[id];
}

static inline uint64_t process_period_ns(const Process *process, SettingId frequency) {
  return 1000000000 / (uint32_t)process_setting(process, frequency);
}

#endif
