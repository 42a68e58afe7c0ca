#include "services/thread_functions.h"

#include "core/bind.h"
#include "core/entry.h"
#include "core/tools.h"
#include "services/interception.h"
#include "services/ordering.h"
#include "services/word_calls.h"

// clang-format off
#define FUNCTIONS(ROW)                                                                             \
  ROW(pthread_create, create) ROW(thrd_create, create_in_c11)                                      \
  ROW(pthread_join, join) ROW(pthread_tryjoin_np, join) ROW(pthread_timedjoin_np, join)            \
  ROW(pthread_clockjoin_np, join) ROW(thrd_join, join)                                             \
  ROW(pthread_mutex_lock, lock) ROW(pthread_mutex_trylock, lock) ROW(pthread_mutex_timedlock, lock) \
  ROW(pthread_mutex_clocklock, lock) ROW(pthread_spin_lock, lock) ROW(pthread_spin_trylock, lock)  \
  ROW(mtx_lock, lock) ROW(mtx_trylock, lock) ROW(mtx_timedlock, lock)                              \
  ROW(pthread_mutex_unlock, unlock) ROW(pthread_spin_unlock, unlock) ROW(mtx_unlock, unlock)       \
  ROW(pthread_rwlock_rdlock, lock_to_read) ROW(pthread_rwlock_tryrdlock, lock_to_read)             \
  ROW(pthread_rwlock_timedrdlock, lock_to_read) ROW(pthread_rwlock_clockrdlock, lock_to_read)      \
  ROW(pthread_rwlock_wrlock, lock_to_write) ROW(pthread_rwlock_trywrlock, lock_to_write)           \
  ROW(pthread_rwlock_timedwrlock, lock_to_write) ROW(pthread_rwlock_clockwrlock, lock_to_write)    \
  ROW(pthread_rwlock_unlock, unlock_either)                                                        \
  ROW(pthread_cond_wait, wait_unlocked) ROW(pthread_cond_timedwait, wait_unlocked)                 \
  ROW(pthread_cond_clockwait, wait_unlocked) ROW(cnd_wait, wait_unlocked) ROW(cnd_timedwait, wait_unlocked) \
  ROW(sem_wait, wait) ROW(sem_trywait, wait) ROW(sem_timedwait, wait) ROW(sem_clockwait, wait)     \
  ROW(sem_post, post) ROW(pthread_barrier_wait, meet)                                              \
  ROW(pthread_once, once) ROW(call_once, once)                                                     \
  ROW(__cxa_guard_acquire, wait) ROW(__cxa_guard_release, post)                                    \
  ROW(write, send) ROW(writev, send) ROW(send, send) ROW(sendto, send) ROW(sendmsg, send)          \
  ROW(read, receive) ROW(readv, receive) ROW(recv, receive) ROW(recvfrom, receive)                 \
  ROW(recvmsg, receive) ROW(sendmmsg, send) ROW(recvmmsg, receive) ROW(eventfd_write, send)        \
  ROW(eventfd_read, receive) ROW(__read_chk, receive) ROW(__recv_chk, receive)
// clang-format on

#define POSITION(name, kind) OF_##name,
enum { FUNCTIONS(POSITION) OF___recvfrom_chk, FUNCTION_COUNT };

typedef struct ThreadFunctions {
  // The executable's.
  const Copy *copy;
  WordFunction *real[FUNCTION_COUNT];
  uintptr_t (*own_id)(void);
  // The C library's _pthread_cleanup_push and _pthread_cleanup_pop, or null.
  void (*push_cleanup)(void *buffer, void (*clean_up)(uintptr_t), uintptr_t argument);
  void (*pop_cleanup)(void *buffer, int runs_it);
  // From read-write locks to the thread pointers of their writers; and from thread pointers to the
  // call of pthread_once that each is in.
  Map writers, onces;
} ThreadFunctions;

static Process *own_process(void) {
  return own_pages()->copy->process;
}

static ThreadFunctions *functions(void) {
  return own_process()->services->thread_functions;
}

// To bind a thread may call the allocator, whose own lock this may be. So that is done only where a
// thread is made.
static void tell_tools(const Copy *copy, KitCallback which, uintptr_t object,
                       enum instrumentor_synchronisation kind) {
  if (copy->has_stopped || (kind != INSTRUMENTOR_BY_CREATION && !thread_find(copy->process)))
    return;
  int *error = imports()->__errno_location(), old_error = *error;
  for (const ToolUse *use = copy->tools; use; use = use->next)
    if (use->kit->callbacks[ON_ACQUIRE] || use->kit->callbacks[ON_RELEASE])
      ordering_tell(use->kit, bind_without_word(use->kit), which, object, kind);
  *error = old_error;
}

static void acquire(uintptr_t object, enum instrumentor_synchronisation kind) {
  tell_tools(own_pages()->copy, ON_ACQUIRE, object, kind);
}

static void release(uintptr_t object, enum instrumentor_synchronisation kind) {
  tell_tools(own_pages()->copy, ON_RELEASE, object, kind);
}

// A robust mutex is also taken when its owner has died.
static uintptr_t take(const WordCall *call, enum instrumentor_synchronisation kind) {
  uintptr_t result = word_call_make(call);
  if (!(int)result || (int)result == EOWNERDEAD)
    acquire(call->arguments[0], kind);
  return result;
}

static uintptr_t lock(WordCall *call) {
  return take(call, INSTRUMENTOR_BY_LOCK);
}

static uintptr_t lock_to_read(WordCall *call) {
  return take(call, INSTRUMENTOR_BY_SHARED_LOCK);
}

static uintptr_t wait(WordCall *call) {
  return take(call, INSTRUMENTOR_BY_SIGNAL);
}

static uintptr_t join(WordCall *call) {
  return take(call, INSTRUMENTOR_BY_JOIN);
}

static uintptr_t unlock(WordCall *call) {
  release(call->arguments[0], INSTRUMENTOR_BY_LOCK);
  return word_call_make(call);
}

static uintptr_t post(WordCall *call) {
  release(call->arguments[0], INSTRUMENTOR_BY_SIGNAL);
  return word_call_make(call);
}

static uintptr_t meet(WordCall *call) {
  uintptr_t result = post(call);
  acquire(call->arguments[0], INSTRUMENTOR_BY_SIGNAL);
  return result;
}

// The two ends of a pipe have different numbers, so all descriptors are one object.
static uintptr_t send(WordCall *call) {
  release((uintptr_t)functions(), INSTRUMENTOR_BY_SIGNAL);
  return word_call_make(call);
}

static uintptr_t after_receiving(uintptr_t count) {
  if ((int)count >= 0)
    acquire((uintptr_t)functions(), INSTRUMENTOR_BY_SIGNAL);
  return count;
}

static uintptr_t receive(WordCall *call) {
  return after_receiving(word_call_make(call));
}

static void acquire_lock(uintptr_t lock) {
  acquire(lock, INSTRUMENTOR_BY_LOCK);
}

// A wait that is cancelled takes the lock again too, and does not return.
static uintptr_t wait_unlocked(WordCall *call) {
  enum { WORDS_OF_CLEANUP = 4 };
  uintptr_t cleanup[WORDS_OF_CLEANUP];
  bool has_cleanup = functions()->push_cleanup && functions()->pop_cleanup;
  release(call->arguments[1], INSTRUMENTOR_BY_LOCK);
  if (has_cleanup)
    functions()->push_cleanup(cleanup, acquire_lock, call->arguments[1]);
  uintptr_t result = word_call_make(call);
  if (has_cleanup)
    functions()->pop_cleanup(cleanup, false);
  acquire_lock(call->arguments[1]);
  return result;
}

static uintptr_t lock_to_write(WordCall *call) {
  uintptr_t result = lock(call);
  uint64_t *writer =
      (int)result ? NULL
                  : map_slot(&functions()->writers, call->arguments[0], &own_process()->heap);
  if (writer)
    *writer = thread_pointer();
  return result;
}

static uintptr_t unlock_either(WordCall *call) {
  uint64_t *writer = map_find(&functions()->writers, call->arguments[0]);
  bool is_writer = writer && *writer == thread_pointer();
  if (is_writer)
    *writer = 0;
  release(call->arguments[0], is_writer ? INSTRUMENTOR_BY_LOCK : INSTRUMENTOR_BY_SHARED_LOCK);
  return word_call_make(call);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static void run_once(void) {
  const WordCall *call = map_pointer(map_find(&functions()->onces, thread_pointer()));
  ((void (*)(void))call->arguments[1])();
  release(call->arguments[0], INSTRUMENTOR_BY_SIGNAL);
}

static uintptr_t once(WordCall *call) {
  uint64_t *slot = map_slot(&functions()->onces, thread_pointer(), &own_process()->heap);
  if (slot)
    *slot = (uintptr_t)call;
  uintptr_t result = call->function(call->arguments[0],
                                    slot ? (uintptr_t)run_once : call->arguments[1], 0, 0, 0, 0);
  acquire(call->arguments[0], INSTRUMENTOR_BY_SIGNAL);
  return result;
}

// The jump leaves no frame of ours under the thread's own.
static void *start_thread(void *start) {
  acquire((uintptr_t)start, INSTRUMENTOR_BY_CREATION);
  uintptr_t function = ((const uintptr_t *)start)[0], argument = ((const uintptr_t *)start)[1];
  heap_free(&own_process()->heap, start);
  __attribute__((musttail)) return ((void *(*)(void *))function)((void *)argument);
}

// `routine` points to the thread's function among the call's arguments, and its argument follows.
static uintptr_t create_with(WordCall *call, uintptr_t *routine) {
  Process *process = own_process();
  uintptr_t *start = __instrumentor_core_is_watcher((const void *)routine[1])
                         ? NULL
                         : heap_allocate(&process->heap, 2 * sizeof *start);
  if (!start)
    return word_call_make(call);
  __builtin_memcpy(start, routine, 2 * sizeof *start);
  routine[0] = (uintptr_t)start_thread, routine[1] = (uintptr_t)start;
  release((uintptr_t)start, INSTRUMENTOR_BY_CREATION);
  uintptr_t failure = word_call_make(call);
  if ((int)failure)
    heap_free(&process->heap, start);
  return failure;
}

// NOLINTEND(performance-no-int-to-ptr)

static uintptr_t create(WordCall *call) {
  return create_with(call, &call->arguments[2]);
}

static uintptr_t create_in_c11(WordCall *call) {
  return create_with(call, &call->arguments[1]);
}

__attribute__((noinline)) static uintptr_t intercept(WORD_PARAMETERS, unsigned position,
                                                     uintptr_t (*kind)(WordCall *)) {
  return kind(&(WordCall){{WORD_ARGUMENTS}, functions()->real[position]});
}

#define INTERCEPTOR(name, kind)                                                                    \
  static uintptr_t intercept_##name(WORD_PARAMETERS) {                                             \
    return intercept(WORD_ARGUMENTS, OF_##name, kind);                                             \
  }
FUNCTIONS(INTERCEPTOR)

// This one has a seventh argument, and so no row.
static uintptr_t intercept___recvfrom_chk(WORD_PARAMETERS, uintptr_t g) {
  uintptr_t (*real)(WORD_PARAMETERS, uintptr_t) = (void *)functions()->real[OF___recvfrom_chk];
  return after_receiving(real(WORD_ARGUMENTS, g));
}

// In an initialiser, these addresses would need relocations.
__attribute__((noinline)) static void describe(Interceptor *list, unsigned position,
                                               const char *name, void (*function)(void)) {
  list[position] = (Interceptor){name, function, &functions()->real[position]};
}

static void install(Process *process) {
  if (!(process->services->thread_functions =
            heap_allocate(&process->heap, sizeof(ThreadFunctions))))
    return;
  functions()->own_id = (uintptr_t (*)(void))interception_look_up("pthread_self");
  functions()->push_cleanup =
      (__typeof__(functions()->push_cleanup))interception_look_up("_pthread_cleanup_push");
  functions()->pop_cleanup =
      (__typeof__(functions()->pop_cleanup))interception_look_up("_pthread_cleanup_pop");
  functions()->copy = own_pages()->copy;
  Interceptor list[FUNCTION_COUNT + 1] = {0};
#define DESCRIBE(name, kind) describe(list, OF_##name, #name, (void (*)(void))intercept_##name);
  FUNCTIONS(DESCRIBE)
  DESCRIBE(__recvfrom_chk, receive)
  interception_install(list);
  process->services->intercepts_guards = functions()->real[OF___cxa_guard_release];
}

void thread_functions_start(const Copy *copy) {
  Process *process = copy->process;
  for (const ToolUse *use = copy->is_permanent ? copy->tools : NULL; use; use = use->next) {
    if (!use->kit->callbacks[ON_ACQUIRE] && !use->kit->callbacks[ON_RELEASE])
      continue;
    if (!process->services->thread_functions)
      install(process);
    if (!functions() || !functions()->real[OF_pthread_mutex_lock])
      tool_add_caution(process, *use->kit->handle,
                       "The threads and locks of the C library are not seen, since the program is "
                       "static or lacks dlsym");
    else if (interception_find_in_executable("pthread_create"))
      tool_add_caution(process, *use->kit->handle,
                       "Some threads and locks may not be seen, since the executable has functions "
                       "of its own for them, as a sanitizer does");
  }
}

void thread_functions_end_thread(const Process *process) {
  const ThreadFunctions *known = process->services->thread_functions;
  if (known && known->own_id)
    tell_tools(known->copy, ON_RELEASE, known->own_id(), INSTRUMENTOR_BY_JOIN);
}
