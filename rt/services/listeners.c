#include "services/listeners.h"

#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/services.h"
#include "core/tools.h"
#include "services/allocations.h"
#include "services/interception.h"
#include "services/patience.h"
#include "services/redirect.h"

static Allocations *allocations_of(Process *process) {
  Services *services = process->services;
  Allocations *allocations = services->allocations;
  if (!allocations && (allocations = heap_allocate(&process->heap, sizeof *allocations))) {
    allocations->generation = process->recording->generation;
    uintptr_t ignore = interception_find_in_executable("__lsan_ignore_object");
    allocations->ignore_leak = (void (*)(uintptr_t))ignore; // NOLINT(performance-no-int-to-ptr)
    __atomic_store_n(&services->allocations, allocations, __ATOMIC_RELEASE);
  }
  return allocations;
}

static Listener *find_listener(const Allocations *allocations, const Tool *tool) {
  Listener *listener = allocations->listeners;
  while (listener && listener->tool != tool)
    listener = listener->next;
  return listener;
}

typedef struct {
  Patience patience;
  bool has_given_up;
} Pausing;

static void wait_for_caller(uint64_t key, uint64_t value, void *context) {
  Pausing *pausing = context;
  const Caller *caller = map_pointer(&value);
  while (key != thread_pointer() && __atomic_load_n(&caller->is_busy, __ATOMIC_SEQ_CST) &&
         !pausing->has_given_up)
    pausing->has_given_up = !patience_lasts(&pausing->patience);
}

// No other thread is within an allocator or a tool's callback until the pause ends. False if one
// does not come out.
static bool begin_pause(Allocations *allocations) {
  Pausing pausing = {.patience = patience_start()};
  __atomic_store_n(&allocations->is_paused, true, __ATOMIC_SEQ_CST);
  map_visit(&allocations->callers, wait_for_caller, &pausing);
  return !pausing.has_given_up;
}

static void end_pause(Allocations *allocations) {
  __atomic_store_n(&allocations->is_paused, false, __ATOMIC_SEQ_CST);
}

static void listen(Listener *listener, const Copy *copy, const KitTool *kit) {
  listener->copy = copy;
  __atomic_store_n(&listener->kit, kit, __ATOMIC_SEQ_CST);
}

static bool wants_lost(const Process *process, const KitTool *kit) {
  return kit->callbacks[ON_LOST] && process_setting(process, SETTING_FIND_LOST);
}

// The executable's callbacks are preferred, since they last longest. False if nothing has changed.
static bool add_listener(Allocations *allocations, const Copy *copy, const KitTool *kit) {
  Heap *heap = &copy->process->heap;
  Listener *listener = find_listener(allocations, *kit->handle);
  if (listener && listener->kit) {
    if (copy->is_permanent)
      listen(listener, copy, kit);
    return false;
  }
  if (!listener && (listener = heap_allocate(heap, sizeof *listener))) {
    *listener = (Listener){allocations->listeners, .tool = *kit->handle};
    __atomic_store_n(&allocations->listeners, listener, __ATOMIC_RELEASE);
  }
  if (listener && !listener->blocks)
    listener->blocks = heap_allocate(heap, sizeof(BlockTable));
  if (!allocations->paths)
    allocations->paths = heap_allocate(heap, sizeof(QuickPaths));
  if (!listener || !listener->blocks || !allocations->paths) {
    bind_count_dropped(kit, DROP_FOR_MEMORY);
    return false;
  }
  if (wants_lost(copy->process, kit))
    roots_add_earlier_memory(heap, &listener->earlier_memory, !allocations->has_started_early);
  listen(listener, copy, kit);
  return true;
}

static void open_routes(Allocations *allocations, const Copy *copy) {
  Services *services = copy->process->services;
  if (!services->routes)
    services->routes = redirect_find_gates();
  if (!services->routes)
    services->routes = routes_create(!copy->is_permanent);
  if (!services->routes)
    return;
  if (!allocations->router) {
    allocations->router = copy;
    copy_services(copy)->open_routes(services->routes);
  }
  // Without gates, only the executable's own code knows its wrappers.
  if (services->routes->has_gates || copy->is_permanent)
    redirect_all(&copy->process->heap, services->routes, &allocations->redirection);
}

static void say_what_is_unseen(Process *process, Tool *tool) {
  const Allocations *allocations = process->services->allocations;
  const Redirection *redirection = &allocations->redirection;
  if (!process->services->routes)
    tool_add_caution(process, tool,
                     "No allocation is seen, since the system lets no library make code; build "
                     "the executable with this tool");
  else if (*redirection->missed)
    tool_add_caution(process, tool, "Some calls of the allocator from or into %s cannot be seen",
                     redirection->missed);
  if ((redirection->is_static || redirection->executable_has_malloc) &&
      allocations->wrapping == WRAPPED_NONE)
    tool_add_caution(process, tool,
                     "The allocator is in the executable, whose calls of it are not seen; link "
                     "that with instrumentor and this tool, and with no --wrap of the allocator");
  else if (redirection->executable_has_malloc)
    tool_add_caution(process, tool,
                     "The executable has its own malloc; calls from the source file that defines "
                     "it may not be seen");
  if (process->is_preloaded)
    tool_add_caution(process, tool,
                     "In optimised code that was not built with this tool, what a function "
                     "allocates in a tail call counts at its caller");
  if (allocations->wrapping == WRAPPED_ALL_BUT_HEAPS_OF_MIMALLOC)
    tool_add_caution(process, tool,
                     "mimalloc is in the executable; blocks from its heaps and its rarer "
                     "functions, if the program uses those, are not seen");
}

void listeners_start(const Copy *copy) {
  Process *process = copy->process;
  for (const ToolUse *use = process->is_enabled ? copy->tools : NULL; use; use = use->next) {
    Allocations *allocations =
        shape_has(use->kit->shape, WATCHES_ALLOCATIONS) ? allocations_of(process) : NULL;
    if (allocations && process->has_sanitizer) {
      tool_add_caution(process, *use->kit->handle,
                       "A process has a sanitizer, whose allocations are not seen");
      continue;
    }
    if (!allocations || !add_listener(allocations, copy, use->kit))
      continue;
    open_routes(allocations, copy);
    say_what_is_unseen(process, *use->kit->handle);
  }
}

void __instrumentor_core_start_early(const KitTool *const *tools, const KitTool *const *end,
                                     char **environment, Wrapping wrapping) {
  life_set_environment(environment);
  Copy *copy = tools != end ? life_own_copy() : NULL;
  Allocations *allocations = copy ? allocations_of(copy->process) : NULL;
  if (allocations && wrapping != WRAPPED_NONE)
    allocations->wrapping = wrapping;
  if (!allocations || allocations->listeners)
    return;
  allocations->has_started_early = true;
  for (; tools != end; tools++)
    life_add_tool(copy, *tools);
  services_start_copy(copy);
}

void __instrumentor_core_note_jump(bool *has_jumped) {
  const Copy *copy = own_pages()->copy;
  if (!copy)
    return;
  __atomic_store_n(has_jumped, true, __ATOMIC_RELAXED);
  for (const ToolUse *use = copy->tools; use; use = use->next)
    if (use->kit->callbacks[ON_ALLOCATE] && use->kit->traits & COUNTS_AT_PATHS)
      tool_add_caution(copy->process, *use->kit->handle,
                       "Some functions have left the stack by musttail, or in a long chain of tail "
                       "calls; what was allocated under those calls counts at their callers");
}

static void say_when_it_watched(Process *process, const Listener *listener) {
  if (!listener->copy->is_permanent)
    tool_add_caution(process, listener->tool,
                     "Only a library has this tool, so what was allocated before it was loaded is "
                     "not seen, nor what was freed after it ended");
  else if (!process->services->allocations->has_started_early)
    tool_add_caution(
        process, listener->tool,
        "What libraries allocated as they started is not seen, nor an allocator in the "
        "executable; for those, link with instrumentor and this tool");
}

static void tell_of_lost(Process *process, const KitTool *kit, Blocks lost) {
  const ToolThread *bound = bind_without_word(kit);
  uint64_t bytes = 0;
  if (!bound)
    return;
  for (const Block *block = lost.items; block != lost.items + lost.count; block++) {
    tool_services(bound)->lost_block = block;
    allocations_tell(kit, ON_LOST, block, false);
    bytes += block_size(block);
  }
  tool_services(bound)->lost_block = NULL;
  Lock lock;
  if (!process_lock(process, &lock))
    return;
  bound->tool->record->unknown_columns = 0;
  if (lost.count)
    log_message(&process->log, LOG_WARN,
                "%s: %llu bytes in %llu block%s are lost; 'instrumentor report' says where",
                shape_text(kit->shape, SHAPE_NAME), (unsigned long long)bytes,
                (unsigned long long)lost.count, lost.count == 1 ? "" : "s");
  process_unlock(&lock);
}

// `variables` is null if there can be no search.
static void stop_listening(Process *process, Listener *listener, const Variables *variables) {
  const KitTool *kit = listener->ended_kit = listener->kit;
  __atomic_store_n(&listener->kit, NULL, __ATOMIC_SEQ_CST);
  const ToolThread *bound = variables && !listener->has_dropped && wants_lost(process, kit)
                                ? bind_without_word(kit)
                                : NULL;
  if (bound)
    listener->answer =
        lost_find(&(LostQuery){process, bound->thread, listener->blocks, variables,
                               &listener->earlier_memory, &process->services->allocations->mappings,
                               &process->services->allocations->redirection.allocators});
  // In a child that has not recorded, a lock may be held by a thread that is not there.
  if (!process->witness->is_current)
    blocks_let_go(listener->blocks);
  blocks_forget(listener->blocks);
  ranges_finish(&process->heap, &listener->earlier_memory);
}

// This follows the pause, since the tool may wait for a lock that a paused thread has.
static void conclude(Process *process, Listener *listener, const Redirection *later) {
  const KitTool *kit = listener->ended_kit;
  LostAnswer answer = listener->answer;
  listener->ended_kit = NULL;
  listener->answer = (LostAnswer){0};
  say_when_it_watched(process, listener);
  if (*later->missed && process->services->routes)
    tool_add_caution(process, listener->tool,
                     "%s was loaded later, and has an allocator of its own, which is not seen",
                     later->missed);
  if (*later->unknown_function)
    tool_add_caution(
        process, listener->tool,
        "%s is used, and is not seen; other blocks may wrongly count as leaked or lost",
        later->unknown_function);
  if (later->has_unloaded_file && process->services->allocations->redirection.is_static)
    tool_add_caution(
        process, listener->tool,
        "A static program has loaded and unloaded a library, whose allocations are not seen");
  if (later->has_other_namespace)
    tool_add_caution(process, listener->tool,
                     "What is allocated in the namespaces of dlmopen is not seen");
  if (!answer.lost.items && wants_lost(process, kit))
    tool_add_caution(process, listener->tool,
                     "Which blocks are lost is not known: events were dropped, memory ran out, "
                     "/proc cannot be read, or the process ended within an allocator");
  if (answer.lost.items && answer.other_thread_count)
    tool_add_caution(process, listener->tool,
                     "Other threads still ran at the end; a block that one of them has lost may "
                     "count as reachable, or seldom the reverse");
  if (answer.lost.items)
    tell_of_lost(process, kit, answer.lost);
  heap_free(&process->heap, answer.lost.items);
}

static bool has_listening_tool(const Copy *copy) {
  const ToolUse *use = copy->tools;
  while (use && !shape_has(use->kit->shape, WATCHES_ALLOCATIONS))
    use = use->next;
  return use;
}

static bool hand_over(Listener *listener, const Copy *leaving) {
  for (const Copy *copy = leaving->process->copies; copy; copy = copy->next)
    for (const ToolUse *use = copy != leaving ? copy->tools : NULL; use; use = use->next)
      if (*use->kit->handle == listener->tool) {
        listen(listener, copy, use->kit);
        return true;
      }
  return false;
}

static void leave_routes(Allocations *allocations, const Copy *copy, const Copy *heir) {
  Routes *routes = copy->process->services->routes;
  if (allocations->router != copy || !routes->has_gates)
    return;
  allocations->router = heir;
  if (heir)
    copy_services(heir)->open_routes(routes);
  else
    routes_close(routes);
  routes_wait(routes);
}

// Returns a copy that still has a listener, or null.
static const Copy *hand_over_or_stop(Allocations *allocations, const Copy *copy,
                                     const Variables *variables) {
  Process *process = copy->process;
  const Copy *heir = NULL;
  bool is_alone = !process->witness->is_current || begin_pause(allocations);
  for (Listener *listener = allocations->listeners; listener; listener = listener->next) {
    if (listener->kit && listener->copy == copy && !hand_over(listener, copy))
      stop_listening(process, listener, is_alone ? variables : NULL);
    heir = listener->kit ? listener->copy : heir;
  }
  if (!heir && is_alone)
    heap_free(&process->heap, __atomic_exchange_n(&allocations->paths, NULL, __ATOMIC_SEQ_CST));
  end_pause(allocations);
  return heir;
}

void listeners_end(const Copy *copy) {
  Process *process = copy->process;
  Allocations *allocations = process->services->allocations;
  if (!allocations || !allocations->paths || !has_listening_tool(copy))
    return;
  // These ask the loader, whose lock a paused thread may have.
  Redirection later = {0};
  redirect_all(&process->heap, NULL, &later);
  Variables variables = roots_find_variables(&process->heap);
  // A child that has not allocated has no result. And `exit` in a signal's handler may have
  // interrupted an allocator.
  Caller *caller = process_is_own(process) ? allocations_enter(process) : NULL;
  const Copy *heir = hand_over_or_stop(allocations, copy, caller ? &variables : NULL);
  for (Listener *listener = allocations->listeners; listener; listener = listener->next)
    if (listener->ended_kit)
      conclude(process, listener, &later);
  if (caller)
    allocations_leave(caller);
  ranges_finish(&process->heap, &later.allocators);
  ranges_finish(&process->heap, &variables.ranges);
  leave_routes(allocations, copy, heir);
}
