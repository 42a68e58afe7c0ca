// The entry points of the core that only the rewriter and the companion hooks call. Those that
// tools call are in <instrumentor/tool.h>.
#ifndef RT_CORE_ENTRY_H
#define RT_CORE_ENTRY_H

#include "abi/kit.h"

#include <instrumentor/tool.h>

// Callers keep their values in registers, which makes a hook that is seldom called nearly free.
#if defined(__x86_64__) || defined(__aarch64__)
#define KEEPS_REGISTERS __INSTRUMENTOR_CORE __attribute__((preserve_most, not_tail_called))
#else
#define KEEPS_REGISTERS __INSTRUMENTOR_CORE __attribute__((not_tail_called))
#endif

struct ToolThread;

// A module's constructor and destructor. The first destructor of an executable or library does all.
__INSTRUMENTOR_CORE void __instrumentor_core_add_module(const KitModule *module);
__INSTRUMENTOR_CORE void __instrumentor_core_stop(void);

// Points `word` to this thread's counters for the module, and returns them.
KEEPS_REGISTERS uint64_t *__instrumentor_core_bind_counters(const KitModule *module,
                                                            uintptr_t *word);
// Adds the counters of a GPU's module, which the host has copied.
__INSTRUMENTOR_CORE void __instrumentor_core_add_counters(const unsigned char *table,
                                                          size_t table_size,
                                                          const uint64_t *counters, size_t count);
// Adds a finding of a GPU's, that many times.
__INSTRUMENTOR_CORE void __instrumentor_core_add_finding(const char *tool,
                                                         const struct instrumentor_site *site,
                                                         const char *format, const char *message,
                                                         uint64_t count);
// For a count whose site, column or label was not a constant.
__INSTRUMENTOR_CORE void __instrumentor_core_count_site(const KitTool *tool, uintptr_t *word,
                                                        const struct instrumentor_site *site,
                                                        int32_t column, uint64_t amount,
                                                        const char *label, int32_t number);

// Each that begins something returns the memo that its end needs, or 0 if that needs no call. A
// call is taken to come from `hook` if its `stack_frame` shows that it was inlined, and else from
// its `return_address`. See STACK_FRAME_HERE. A `hook` of 0 stands for this call of the core.
KEEPS_REGISTERS uintptr_t __instrumentor_core_enter(const KitTool *tool, uintptr_t *word,
                                                    const struct instrumentor_site *site,
                                                    uintptr_t return_address, uintptr_t hook,
                                                    uintptr_t stack_frame);
KEEPS_REGISTERS uintptr_t __instrumentor_core_enter_library(const KitTool *tool, uintptr_t *word,
                                                            const char *name, int32_t category,
                                                            uintptr_t return_address,
                                                            uintptr_t hook, uintptr_t stack_frame);
KEEPS_REGISTERS void __instrumentor_core_leave(const KitTool *tool, uintptr_t *word,
                                               uintptr_t memo);
// Around a call of one of the CONTROL_CATEGORIES.
KEEPS_REGISTERS uintptr_t __instrumentor_core_before_transfer(const KitTool *tool, uintptr_t *word,
                                                              int32_t category);
KEEPS_REGISTERS void __instrumentor_core_after_transfer(const KitTool *tool, uintptr_t *word,
                                                        uintptr_t memo);

// For the companions that keep something for each thread. Null if there is no room.
KEEPS_REGISTERS struct ToolThread *__instrumentor_core_bind_tool(const KitTool *tool,
                                                                 uintptr_t *word);
// The path of a call that returns to the address, from the thread's callers.
KEEPS_REGISTERS uint32_t __instrumentor_core_follow_call(const KitTool *tool,
                                                         struct ToolThread *thread,
                                                         uintptr_t return_address);
// A size of 0 takes the variable away.
__INSTRUMENTOR_CORE void __instrumentor_core_note_stack(uintptr_t start, size_t size);
__INSTRUMENTOR_CORE void __instrumentor_core_note_global(const void *start, size_t size,
                                                         const char *name,
                                                         const struct instrumentor_site *site);

// The ordering is as hooks get it. A fence has no address.
__INSTRUMENTOR_CORE void __instrumentor_core_before_atomic(const KitTool *tool, uintptr_t *word,
                                                           const void *address, int32_t ordering);
__INSTRUMENTOR_CORE void __instrumentor_core_after_atomic(const KitTool *tool, uintptr_t *word,
                                                          const void *address, int32_t ordering);
// Around a call of OpenMP's library, and around a function that the library calls. Both get the
// first three arguments.
__INSTRUMENTOR_CORE void __instrumentor_core_order_call(const KitTool *tool, uintptr_t *word,
                                                        const char *name, bool is_after,
                                                        const uintptr_t *arguments,
                                                        uintptr_t result);
__INSTRUMENTOR_CORE void __instrumentor_core_order_outlined(const KitTool *tool, uintptr_t *word,
                                                            const char *name, bool is_after,
                                                            const uintptr_t *arguments);

// These are for all tools that measure time. A null name ends the innermost region of the category.
__INSTRUMENTOR_CORE void __instrumentor_core_begin_region(const char *name, int32_t category);
__INSTRUMENTOR_CORE void __instrumentor_core_end_region(const char *name, int32_t category);
// To the call of MPI that is still open. The caller is a function of its own, which the
// program has called.
__INSTRUMENTOR_CORE __attribute__((not_tail_called)) void
__instrumentor_core_add_bytes_sent(const char *name, uint64_t bytes);
// Between ranks of MPI_COMM_WORLD. Either may be one of the PEER constants.
__INSTRUMENTOR_CORE void __instrumentor_core_add_message(int32_t from, int32_t to, uint64_t bytes);
// The MPI library could not be asked what a call sends.
__INSTRUMENTOR_CORE void __instrumentor_core_caution_of_mpi(void);
// Where the companions of all libraries keep what persistent requests send.
__INSTRUMENTOR_CORE struct instrumentor_map *__instrumentor_core_requests(void);
// Before and after a call that takes a lock, and before one that releases it. The second is given
// what the first has returned, or 0.
KEEPS_REGISTERS int64_t __instrumentor_core_want_lock(const void *lock, bool is_shared);
KEEPS_REGISTERS __attribute__((nomerge)) void
__instrumentor_core_take_lock(const void *lock, int64_t has_waited, bool is_taken, bool is_shared);
KEEPS_REGISTERS __attribute__((nomerge)) void __instrumentor_core_release_lock(const void *lock);
// For a lock whose calls are made only if it is contended. A wait begins with the first, and ends
// with take_lock. The second is for the holder that wakes the waiters.
KEEPS_REGISTERS int64_t __instrumentor_core_wait_for_lock(const void *lock);
KEEPS_REGISTERS __attribute__((nomerge)) void __instrumentor_core_wake_waiters(const void *lock);
// What ompt_start_tool is to return: ours, or the program's own, which has returned `tool`.
__INSTRUMENTOR_CORE void *__instrumentor_core_start_openmp(unsigned version, const char *runtime);
__INSTRUMENTOR_CORE void *__instrumentor_core_join_openmp_tool(void *tool, unsigned version,
                                                               const char *runtime);
// Warns if neither has been called by the end of a parallel region.
__INSTRUMENTOR_CORE void __instrumentor_core_after_parallel(void);
__INSTRUMENTOR_CORE void __instrumentor_core_warn(const char *message);

// Before the calling thread gets a signal stack of this size.
__INSTRUMENTOR_CORE void __instrumentor_core_before_signal_stack(size_t size);
// After a call of pthread_cancel.
__INSTRUMENTOR_CORE void __instrumentor_core_after_cancel(void);
// After a call of sigprocmask or pthread_sigmask.
__INSTRUMENTOR_CORE void __instrumentor_core_after_masking(void);

// These two are for what the wrapper adds to the link of an executable. The first starts the tools
// of KIT_EARLY_SECTION; its `wrapping` says which of the executable's allocators go through the
// second.
__INSTRUMENTOR_CORE void __instrumentor_core_start_early(const KitTool *const *tools,
                                                         const KitTool *const *end,
                                                         char **environment, Wrapping wrapping);
__INSTRUMENTOR_CORE uintptr_t __instrumentor_core_intercept(uintptr_t a, uintptr_t b, uintptr_t c,
                                                            uintptr_t d, uintptr_t e, uintptr_t f,
                                                            void (*original)(void),
                                                            unsigned allocator);

// Before a tail call that takes its caller off the stack. It sets the flag.
KEEPS_REGISTERS void __instrumentor_core_note_jump(bool *has_jumped);

// These two are for companions/preload.c. The first comes before all else, and says that the
// library lasts as long as the process. The second has a new thread or a forked child sampled.
__INSTRUMENTOR_CORE void __instrumentor_core_start_preloaded(char **environment,
                                                             bool has_sanitizer);
__INSTRUMENTOR_CORE void __instrumentor_core_enter_thread(void);
// Whether a thread that starts with this argument is our own, and so is not to be sampled.
__INSTRUMENTOR_CORE bool __instrumentor_core_is_watcher(const void *argument);

// Around a call that ends or replaces the process without running its destructors.
__INSTRUMENTOR_CORE void __instrumentor_core_before_ending(bool may_return);
__INSTRUMENTOR_CORE void __instrumentor_core_after_ending(void);

#endif
