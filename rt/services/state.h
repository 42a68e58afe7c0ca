// What the services keep beside the core's records of the process, a copy and a thread.
#ifndef RT_SERVICES_STATE_H
#define RT_SERVICES_STATE_H

#include "core/threads.h"
#include "services/peek.h"
#include "services/ranges.h"
#include "services/signal_stacks.h"
#include "services/timers.h"

// The number of the path that stands for any other when there is no memory, or no recording.
enum { PATH_OF_NOWHERE = 1 };

typedef struct Services {
  // The categories that are frames, a bit for each; and positions in the table of perf events.
  uint16_t categories;
  uint8_t events[MOST_EVENTS], event_count;
  bool has_chosen_events, has_warned_of_events;
  bool has_selected_region, has_rejected_region, has_warned_of_region, has_warned_of_openmp;
  Map labels, copied_sites;

  struct Mapping *mappings;
  const struct Mapping *executable;
  // How to unwind from each instruction that has been seen.
  Map rules;
  // From hashes and from numbers to paths.
  Map paths, paths_by_number;
  uint32_t path_count;
  // By their hashes; see quick_paths.c.
  Map stack_layouts;
  size_t stack_layout_bytes;
  // How long the symbolizer has run, and whether there was a seccomp filter at the start.
  uint64_t symbolizing_ns;
  bool has_inherited_filter;

  // The copy whose code handles the timers' signal, or null; that code; and what did so before.
  const Copy *sampler;
  uintptr_t handler;
  SignalAction earlier_action;
  // The last copy is ending, so handlers must leave the timers alone.
  bool is_sampling_over;
  // Some thread's own signal stack has no room for our handler.
  bool has_small_signal_stack;
  // The process's CPU time up to this much has been accounted for.
  uint64_t accounted_ns, accounted_pid;
  // For time that is no known thread's.
  struct UnownedTrack *unowned_tracks;
  struct Watcher *watcher;
  // Through this, the watcher reads the stacks of threads that wait.
  HeldFile memory_file;
  struct OpenMp *openmp;
  // Null unless a tool measures time.
  struct LockSlot *locks;
  Map requests;

  // From tools and recordings to their Ledgers.
  Map ledgers;
  // Null unless a tool watches allocations.
  struct Allocations *allocations;
  struct Routes *routes;
  // Null unless a tool finds objects; or is told of acquisitions.
  struct Objects *objects;
  struct ThreadFunctions *thread_functions;
  // Has the hashes of the tools whose interceptors are in place.
  Map intercepting_tools;
  bool has_heavy_tool;
  // For services/ordering.c: objects to name, and the addresses that tasks have had.
  uint64_t openmp_objects[8];
  Map tasks;
  bool has_task_dependences;
  // The guards of C++'s local statics. False if their functions are linked into the executable.
  bool intercepts_guards;
} Services;

// The copy's own code for what one copy does for all. Another takes over when it is unloaded.
typedef struct {
  void (*install_sampler)(const Copy *copy, SignalAction *old);
  thrd_start_t watch;
  void (*open_routes)(struct Routes *routes);
  bool has_scanned;
  // Its addresses that are never written to. It is empty unless a tool has tables of its own.
  Range constants;
  // Threads may still be in its handler of the timers' signal.
  bool has_handled_samples;
} CopyServices;

typedef struct {
  Timers timers;
  SignalStack signal_stack;
  bool is_in_handler;
  // Tells the watcher where the thread waits.
  HeldFile wait_file;
  // The clock less the thread's CPU time, when its waits were last accounted for.
  uint64_t watched_ns;
  // Only the watcher uses these: the thread's CPU time when it last looked, where it was waiting
  // then, and the waits that have no place yet.
  uint64_t seen_cpu_ns, unplaced_ns;
  const struct Path *waiting_at;
  // Where it first ran instrumented code, and where it was last sampled.
  const struct Path *first_path, *last_path;
  StackBounds stack_bounds;
  struct Stack *spare_stack;
  struct StackLayout *spare_layout;
  struct Regions *regions;
  // Set while a tool is told of a sample.
  const mcontext_t *interrupted;
} ThreadServices;

// What a thread remembers to tell a tool of acquisitions and releases.
typedef struct {
  bool is_telling, has_passed_release_fence;
  // The atomics that the thread has read since its last fence. The newest takes the place of the
  // oldest.
  const void *atomics[8];
  uint32_t atomic_count;
  // A bit for each open OpenMP region, the innermost lowest. It flips at each barrier.
  uint64_t barrier_parities;
} Ordering;

typedef struct {
  // From the numbers of paths to their rows in the track.
  Map rows;
  // Null unless the settings ask for events.
  struct EventGroup *events;
  // Null until it counts at a path.
  struct OwnAccounts *accounts;
  // Set while the tool is told of it.
  const struct Block *lost_block;
  // Its last new finding, and the recording that has it.
  StoreFinding *last_finding;
  uint32_t generation_of_finding;
  // From the hashes of keys to the columns of rows in the tool's own tables.
  Map own_rows;
  // Null unless the tool follows callers; or finds objects.
  struct RecentCall *recent_calls;
  struct Locals *locals;
  Ordering ordering;
} ToolServices;

static inline CopyServices *copy_services(const Copy *copy) {
  return (CopyServices *)(copy + 1);
}

static inline ThreadServices *thread_services(const Thread *thread) {
  return (ThreadServices *)(thread + 1);
}

static inline ToolServices *tool_services(const ToolThread *thread) {
  return (ToolServices *)(thread + 1);
}

#endif
