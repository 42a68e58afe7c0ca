// Tells tools of each block that the process gets or frees. listeners.h starts and ends that.
#ifndef RT_SERVICES_ALLOCATIONS_H
#define RT_SERVICES_ALLOCATIONS_H

#include "services/allocators.h"
#include "services/lost.h"
#include "services/quick_paths.h"
#include "services/word_calls.h"

// A tool that is told of blocks.
typedef struct Listener {
  struct Listener *next;
  Tool *tool;
  // Whose callbacks are run, and the executable or library that has them. Null when it has ended.
  const KitTool *kit;
  const Copy *copy;
  BlockTable *blocks;
  // A block has gone untold.
  bool has_dropped;
  Ranges earlier_memory;
  // While it ends: whose callbacks it had, and what the search has found.
  const KitTool *ended_kit;
  LostAnswer answer;
} Listener;

// A thread that has called an allocator. A later thread with the same thread pointer reuses this.
typedef struct {
  // It is within an allocator or a tool, whose own calls are no business of the tools.
  bool is_busy;
  // Where on the stack it last became so.
  uintptr_t frame;
  // It is within a function of the role PREPARES_THREAD.
  bool prepares_thread;
  uint32_t told_count;
  // Whether `new` is running, and what that was asked for.
  bool is_in_new;
  uintptr_t size_of_new;
  char padding[CACHE_LINE];
} Caller;

typedef struct Allocations {
  Listener *listeners;
  // Null while there is no listener.
  QuickPaths *paths;
  // The recording that the callers and the listeners' blocks belong to.
  uint32_t generation;
  // From thread pointers.
  Map callers;
  // Other threads wait before they call an allocator.
  bool is_paused;
  // The copy whose wrappers the routes lead to, or null.
  const Copy *router;
  Redirection redirection;
  // What the program has taken straight from the system and still has, and all that it has taken.
  Ranges mappings;
  uint64_t mapped_bytes;
  // The link has had us start before any library.
  bool has_started_early;
  Wrapping wrapping;
  // LeakSanitizer's, or null. It passes over the loader's blocks only while the loader is the
  // caller.
  void (*ignore_leak)(uintptr_t address);
} Allocations;

typedef struct {
  WordCall words;
  const Allocator *allocator;
  bool is_of_loader;
  // The registers in the outermost of our frames that can read them.
  Registers registers;
  // Null until the thread has entered.
  Caller *caller;
} AllocatorCall;

// Makes the call, and returns its result.
uintptr_t allocations_intercept(AllocatorCall *call);

// Marks the calling thread as busy. Null if it is so already, or nothing can be recorded.
Caller *allocations_enter(Process *process);
void allocations_leave(Caller *caller);
// Runs a callback of the tool's with the block's account. False if there is no room for that.
bool allocations_tell(const KitTool *kit, KitCallback which, const Block *block, bool is_new);

#endif
