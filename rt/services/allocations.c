#include "services/allocations.h"

#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/text.h"
#include "core/tools.h"
#include "services/accounts.h"
#include "services/objects.h"
#include "services/patience.h"

// A call that resizes remembers each listener's old block, in case it fails.
enum { MOST_LISTENERS = 8 };

#define FOR_EACH_LISTENER(listener, kit, allocations)                                              \
  for (Listener *listener = __atomic_load_n(&(allocations)->listeners, __ATOMIC_ACQUIRE);          \
       listener; listener = listener->next)                                                        \
    for (const KitTool *kit = __atomic_load_n(&listener->kit, __ATOMIC_SEQ_CST); kit; kit = NULL)

// A forked child has only the calling thread, and records only its own blocks.
__attribute__((noinline)) static bool follow_recording(Process *process) {
  Allocations *allocations = process->services->allocations;
  Lock lock;
  if (!life_lock(own_pages()->copy, &lock))
    return false;
  if (allocations->generation != process->recording->generation) {
    allocations->callers = (Map){0};
    allocations->is_paused = false;
    FOR_EACH_LISTENER (listener, kit, allocations)
      if (!(listener->blocks = blocks_inherit(&process->heap, listener->blocks)))
        listener->kit = NULL;
    __atomic_store_n(&allocations->generation, process->recording->generation, __ATOMIC_RELEASE);
  }
  process_unlock(&lock);
  return true;
}

__attribute__((noinline)) static Caller *add_caller(Process *process, Allocations *allocations) {
  return map_fill_slot(map_slot(&allocations->callers, thread_pointer(), &process->heap),
                       &process->heap, sizeof(Caller));
}

static Caller *find_caller(Process *process, Allocations *allocations) {
  Caller *caller = map_pointer(map_find(&allocations->callers, thread_pointer()));
  return LIKELY(caller) ? caller : add_caller(process, allocations);
}

__attribute__((noinline)) static void sit_out_pause(const Allocations *allocations,
                                                    Caller *caller) {
  while (__atomic_load_n(&allocations->is_paused, __ATOMIC_SEQ_CST)) {
    __atomic_store_n(&caller->is_busy, false, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&allocations->is_paused, __ATOMIC_SEQ_CST))
      patience_lasts(&(Patience){0});
    __atomic_store_n(&caller->is_busy, true, __ATOMIC_SEQ_CST);
  }
}

// The fence is for a thread that begins a pause, which must see this or be seen.
HOT void become_busy(Caller *caller) {
  caller->frame = STACK_FRAME_HERE();
  if (is_only_thread())
    __atomic_store_n(&caller->is_busy, true, __ATOMIC_RELAXED);
  else
    __atomic_store_n(&caller->is_busy, true, __ATOMIC_SEQ_CST);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

HOT Caller *enter(Process *process, Allocations *allocations) {
  bool is_current =
      process->witness->is_current &&
      __atomic_load_n(&allocations->generation, __ATOMIC_ACQUIRE) == process->recording->generation;
  Caller *caller =
      LIKELY(is_current) || follow_recording(process) ? find_caller(process, allocations) : NULL;
  if (!caller || __atomic_load_n(&caller->is_busy, __ATOMIC_RELAXED))
    return NULL;
  become_busy(caller);
  if (UNLIKELY(__atomic_load_n(&allocations->is_paused, __ATOMIC_SEQ_CST)))
    sit_out_pause(allocations, caller);
  return caller;
}

Caller *allocations_enter(Process *process) {
  return enter(process, process->services->allocations);
}

void allocations_leave(Caller *caller) {
  __atomic_store_n(&caller->is_busy, false, __ATOMIC_RELEASE);
}

static void run_callback(const KitTool *kit, KitCallback which, OwnAccounts *own, Account *account,
                         const Block *block, bool is_new) {
  void *pointer = (void *)(uintptr_t)block->address; // NOLINT(performance-no-int-to-ptr)
  own->of_block = account;
  if (UNLIKELY(kit->traits & FINDS_OBJECTS) && which == ON_ALLOCATE)
    objects_add_block(kit, block->address, block_size(block), account->path);
  if (kit->callbacks[which])
    ((KitBlockFunction *)kit->callbacks[which])(pointer, block_size(block), account->path, is_new);
  if (UNLIKELY(kit->traits & FINDS_OBJECTS) && which == ON_FREE)
    objects_remove(block->address);
  own->of_block = NULL;
}

HOT bool tell(const KitTool *kit, ToolThread *bound, KitCallback which, const Block *block,
              bool is_new) {
  OwnAccounts *own = bound ? accounts_of(kit, bound) : NULL;
  if (own)
    run_callback(kit, which, own, account_by_number(own->ledger, block->account), block, is_new);
  else
    bind_count_dropped(kit, DROP_FOR_MEMORY);
  return own;
}

bool allocations_tell(const KitTool *kit, KitCallback which, const Block *block, bool is_new) {
  return tell(kit, bind_without_word(kit), which, block, is_new);
}

static void drop(Listener *listener, const KitTool *kit, DropCause cause) {
  listener->has_dropped = true;
  bind_count_dropped(kit, cause);
}

// The address of a block that is in use cannot be given again.
__attribute__((noinline)) static void note_unseen_free(const Listener *listener, const KitTool *kit,
                                                       const Block *old) {
  tool_add_caution(own_pages()->copy->process, listener->tool,
                   "Some blocks were freed in a way that cannot be seen, as through a pointer that "
                   "was taken before recording began; such blocks may count as leaked or lost");
  allocations_tell(kit, ON_FREE, old, false);
}

HOT bool keep(Listener *listener, const KitTool *kit, Block block) {
  Block old;
  if (UNLIKELY(!blocks_add(listener->blocks, block, &old))) {
    drop(listener, kit, DROP_FOR_MEMORY);
    return false;
  }
  if (UNLIKELY(old.account))
    note_unseen_free(listener, kit, &old);
  return true;
}

// The loader may be in the middle of changing the thread-local storage of libraries, which a tool
// in one of them would use.
static bool is_told(const Listener *listener, const AllocatorCall *call) {
  return !call->is_of_loader || listener->copy->is_permanent;
}

static uint32_t path_of(const Allocations *allocations, const AllocatorCall *call,
                        const KitTool *kit, const ToolThread *bound) {
  return quick_path_here(allocations->paths, &call->registers, kit, bound);
}

static void tell_of_block(Allocations *allocations, const AllocatorCall *call, uintptr_t address,
                          uint64_t size) {
  Caller *caller = call->caller;
  if (UNLIKELY(caller->is_in_new)) {
    size = caller->size_of_new < size ? caller->size_of_new : size;
    caller->is_in_new = false;
  }
  if (UNLIKELY(call->is_of_loader) && allocations->ignore_leak)
    allocations->ignore_leak(address);
  uint32_t path = 0;
  FOR_EACH_LISTENER (listener, kit, allocations) {
    if (!is_told(listener, call)) {
      keep(listener, kit, block_make(address, size, 0, true));
      continue;
    }
    ToolThread *bound = bound_in(listener->copy->process, kit);
    OwnAccounts *own = bound ? accounts_of(kit, bound) : NULL;
    path = path || !own ? path : path_of(allocations, call, kit, bound);
    Account *account = own ? account_of(own, bound, path) : NULL;
    Block block = block_make(address, size, account ? account->number : 0,
                             call->is_of_loader || caller->prepares_thread);
    if (!account)
      drop(listener, kit, DROP_FOR_MEMORY);
    else if (keep(listener, kit, block))
      run_callback(kit, ON_ALLOCATE, own, account, &block, true);
  }
}

// This comes before the call, after which another thread may get the address.
HOT Block take(const Listener *listener, const KitTool *kit, const AllocatorCall *call) {
  Block block = blocks_take(listener->blocks, call->words.arguments[0]);
  if (block.account && is_told(listener, call))
    tell(kit, bound_in(listener->copy->process, kit), ON_FREE, &block, false);
  return block;
}

// An overflow gives the largest size, since the call then fails.
static uintptr_t size_asked(const AllocatorCall *call, const Allocator *allocator) {
  uintptr_t size = call->words.arguments[allocator->size - 1];
  return allocator->factor &&
                 __builtin_mul_overflow(size, call->words.arguments[allocator->factor - 1], &size)
             ? UINTPTR_MAX
             : size;
}

static uintptr_t release(Allocations *allocations, const AllocatorCall *call) {
  FOR_EACH_LISTENER (listener, kit, allocations)
    take(listener, kit, call);
  // The loader frees its record of a library that it has unloaded.
  if (UNLIKELY(call->is_of_loader) && allocations->paths)
    quick_paths_forget(allocations->paths);
  return word_call_make(&call->words);
}

// A failure leaves the old block as it was. Null for no bytes is no failure.
__attribute__((noinline)) static uintptr_t resize(Allocations *allocations,
                                                  const AllocatorCall *call, uintptr_t size) {
  struct {
    Listener *listener;
    const KitTool *kit;
    Block block;
  } taken[MOST_LISTENERS], *end = taken;
  FOR_EACH_LISTENER (listener, kit, allocations)
    if (call->words.arguments[0] && end != taken + MOST_LISTENERS)
      *end++ = (__typeof__(*end)){listener, kit, take(listener, kit, call)};
  uintptr_t result = word_call_make(&call->words);
  if (result)
    tell_of_block(allocations, call, result, size);
  while (!result && size && end-- != taken)
    if (end->block.address && keep(end->listener, end->kit, end->block) && end->block.account &&
        is_told(end->listener, call))
      allocations_tell(end->kit, ON_ALLOCATE, &end->block, false);
  return result;
}

// An exception would leave the thread busy for good. So the thread is not marked busy during the
// call, and what that gets from malloc is the block.
__attribute__((noinline)) static uintptr_t allocate_or_throw(Process *process,
                                                             AllocatorCall *call) {
  Caller *caller = call->caller;
  uint32_t told_count = caller->told_count;
  caller->size_of_new = call->words.arguments[0];
  caller->is_in_new = true;
  allocations_leave(caller);
  uintptr_t result = word_call_make(&call->words);
  caller->is_in_new = false;
  if (result && told_count == caller->told_count && (call->caller = allocations_enter(process))) {
    tell_of_block(process->services->allocations, call, result, call->words.arguments[0]);
    call->caller->told_count++;
    allocations_leave(call->caller);
  }
  return result;
}

__attribute__((noinline)) static uintptr_t prepare_thread(const AllocatorCall *call) {
  call->caller->prepares_thread = true;
  allocations_leave(call->caller);
  uintptr_t result = word_call_make(&call->words);
  call->caller->prepares_thread = false;
  return result;
}

// The file whose code has made the call, or null.
static const Mapping *find_mapper(Process *process, const AllocatorCall *call, const KitTool *kit) {
  const ToolThread *bound = bind_without_word(kit);
  const Path *path =
      bound ? path_by_number(process, path_of(process->services->allocations, call, kit, bound))
            : NULL;
  return path ? path->step.mapping : NULL;
}

// Returns whether the range had begun in one of the program's mappings.
static bool change_mappings(Process *process, uintptr_t address, uintptr_t size, bool adds) {
  Ranges *mappings = &process->services->allocations->mappings;
  uintptr_t page_size = auxiliary_value(AT_PAGESZ);
  Lock lock;
  if (!process_lock(process, &lock))
    return false;
  bool was_known = ranges_find(mappings, address).end;
  if (adds)
    ranges_unite(&process->heap, mappings, (Range){address, address + size});
  else
    ranges_remove(&process->heap, mappings,
                  (Range){address, address + (size + page_size - 1) / page_size * page_size});
  process_unlock(&lock);
  return was_known;
}

// An allocator that is watched maps memory for its blocks, also outside the calls that we see.
static void note_mapping(Process *process, const AllocatorCall *call, uintptr_t address,
                         uintptr_t size) {
  enum { WORTH_A_CAUTION = 1 << 20 };
  Allocations *allocations = process->services->allocations;
  const Redirection *redirection = &allocations->redirection;
  uint64_t total = 0;
  FOR_EACH_LISTENER (listener, kit, allocations) {
    const Mapping *mapper = find_mapper(process, call, kit);
    if (mapper && !redirection->is_static &&
        ranges_find(&redirection->allocators, mapper->start).end)
      return;
    total = total ? total : __atomic_add_fetch(&allocations->mapped_bytes, size, __ATOMIC_RELAXED);
    if (kit->traits & COUNTS_AT_PATHS && total >= WORTH_A_CAUTION &&
        (total - size < WORTH_A_CAUTION || size >= WORTH_A_CAUTION))
      tool_add_caution(process, listener->tool,
                       "%s takes memory straight from the system, as an allocator of its own does; "
                       "that memory is not in these numbers",
                       mapper ? mapper->path : "The program");
  }
  change_mappings(process, address, size, true);
}

// What is given up is forgotten before the call, after which another thread may get the addresses.
__attribute__((noinline)) static uintptr_t map(Process *process, const AllocatorCall *call,
                                               const Allocator *allocator) {
  enum { FLAGS_OF_MMAP = 3 };
  const uintptr_t *arguments = call->words.arguments;
  bool gives_up = allocator->role >= REMAPS,
       was_known = gives_up && change_mappings(process, arguments[0], arguments[1], false);
  uintptr_t result = word_call_make(&call->words), size = size_asked(call, allocator);
  bool has_failed = allocator->role == UNMAPS ? (int)result : result == (uintptr_t)MAP_FAILED;
  if (has_failed && was_known)
    change_mappings(process, arguments[0], arguments[1], true);
  if (has_failed || (intptr_t)size <= 0 || allocator->role == UNMAPS)
    return result;
  if (gives_up ? was_known
               : allocator->role == MOVES_BREAK || arguments[FLAGS_OF_MMAP] & MAP_ANONYMOUS)
    note_mapping(process, call, result, size);
  return result;
}

static uintptr_t allocate(Allocations *allocations, const AllocatorCall *call,
                          const Allocator *allocator) {
  uintptr_t result = word_call_make(&call->words), address = result;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (UNLIKELY(allocator->role == ALLOCATES_INDIRECTLY))
    address = (int)result ? 0 : *(const uintptr_t *)call->words.arguments[0];
  if (address)
    tell_of_block(allocations, call, address,
                  allocator->role == COPIES_STRING ? strlen((const char *)address) + 1
                                                   : size_asked(call, allocator));
  // NOLINTEND(performance-no-int-to-ptr)
  return result;
}

// Whether a signal has come between the two calls. Most calls within others are too near for that.
static bool is_from_handler(Process *process, const AllocatorCall *call, uintptr_t outer_frame) {
  enum { SMALLEST_SIGNAL_FRAME = 512, MOST_FRAMES_BETWEEN = 128 };
  // The handler has a stack of its own, or has jumped out of the outer call.
  if (call->registers.sp > outer_frame)
    return true;
  Thread *thread = thread_find(process);
  if (!thread || outer_frame - call->registers.sp < SMALLEST_SIGNAL_FRAME)
    return false;
  Unwinder unwinder = paths_unwinder(thread, process, call->registers);
  StackFrame frame = {0};
  for (int i = 0; i < MOST_FRAMES_BETWEEN && !frame.is_signal && unwinder_next(&unwinder, &frame);
       i++)
    if (frame.cfa - outer_frame < SMALLEST_SIGNAL_FRAME)
      break;
  return frame.is_signal;
}

// A call within another is the allocator's or a tool's own, unless a signal's handler has made it.
// An unseen mapping counts too, since it may hold the only pointer to a block.
__attribute__((noinline)) static uintptr_t pass_untold(Process *process,
                                                       const AllocatorCall *call) {
  const Allocations *allocations = process->services->allocations;
  const Caller *caller = map_pointer(map_find(&allocations->callers, thread_pointer()));
  if (caller && caller->is_busy && is_from_handler(process, call, caller->frame))
    FOR_EACH_LISTENER (listener, kit, allocations)
      drop(listener, kit, DROP_FOR_SIGNAL);
  return word_call_make(&call->words);
}

uintptr_t allocations_intercept(AllocatorCall *call) {
  const Copy *copy = own_pages()->copy;
  Process *process = copy ? copy->process : NULL;
  Allocations *allocations = process ? process->services->allocations : NULL;
  const Allocator *allocator = call->allocator;
  bool matters =
      allocations && allocations->paths && (allocator->role != FREES || call->words.arguments[0]);
  Caller *caller = call->caller = matters ? enter(process, allocations) : NULL;
  if (!caller)
    return matters ? pass_untold(process, call) : word_call_make(&call->words);
  if (allocator->role == ALLOCATES_OR_THROWS)
    return allocate_or_throw(process, call);
  if (allocator->role == PREPARES_THREAD)
    return prepare_thread(call);
  uintptr_t result;
  if (allocator->role == FREES) {
    result = release(allocations, call);
  } else if (allocator->role >= MAPS) {
    result = map(process, call, allocator);
  } else {
    result = allocator->role == RESIZES ? resize(allocations, call, size_asked(call, allocator))
                                        : allocate(allocations, call, allocator);
    caller->told_count++;
  }
  allocations_leave(caller);
  return result;
}

uintptr_t __instrumentor_core_intercept(WORD_PARAMETERS, void (*original)(void),
                                        unsigned allocator) {
  return allocations_intercept(&(AllocatorCall){{{WORD_ARGUMENTS}, (WordFunction *)original},
                                                allocator_at(allocator),
                                                .registers = registers_here()});
}
