#include "services/signal_stacks.h"

#include "core/anchor.h"
#include "core/system.h"

#include <signal.h>
#include <sys/resource.h>

// The program's handlers with SA_ONSTACK will run on it too, and must find as much room as on the
// thread's own. It is only address space until they do, of which there may be a limit.
static size_t choose_size(void) {
  enum { LEAST = 1 << 17, SHARE_OF_LIMIT = 256 };
  size_t size = sizeof(void *) == 8 ? 64 << 20 : 1 << 20;
  uint64_t stack = system_limit(RLIMIT_STACK), space = system_limit(RLIMIT_AS);
  stack = stack == UINT64_MAX ? 8 << 20 : stack;
  while (size > LEAST && (size / 2 >= stack || size > space / SHARE_OF_LIMIT))
    size /= 2;
  return size;
}

bool signal_stack_suffices(size_t size) {
  enum { FOR_HANDLER = 3 << 10, USUAL_FOR_KERNEL = 4 << 10, AT_SIGNAL_FRAME_SIZE = 51 };
  size_t for_kernel = auxiliary_value(AT_SIGNAL_FRAME_SIZE);
  return size >= (for_kernel ? for_kernel : USUAL_FOR_KERNEL) + FOR_HANDLER;
}

bool signal_stack_provide(SignalStack *stack) {
  stack_t present = {0};
  SYSTEM(SYS_sigaltstack, NULL, &present);
  if (!(present.ss_flags & SS_DISABLE))
    return !present.ss_size || signal_stack_suffices(present.ss_size);
  if (!stack->pages) {
    stack->size = choose_size();
    stack->pages = system_map_memory(NULL, stack->size);
  }
  if (!stack->pages)
    return true;
  SYSTEM(SYS_mprotect, stack->pages, KIT_PAGE_SIZE, PROT_NONE);
  SYSTEM(SYS_madvise, stack->pages, stack->size, MADV_NOHUGEPAGE);
  SYSTEM(
      SYS_sigaltstack,
      (&(stack_t){.ss_sp = stack->pages + KIT_PAGE_SIZE, .ss_size = stack->size - KIT_PAGE_SIZE}),
      NULL);
  return true;
}

void signal_stack_withdraw(SignalStack *stack) {
  stack_t present = {0};
  if (!stack->pages || SYSTEM(SYS_sigaltstack, NULL, &present) ||
      (present.ss_sp == stack->pages + KIT_PAGE_SIZE &&
       SYSTEM(SYS_sigaltstack, (&(stack_t){.ss_flags = SS_DISABLE}), NULL)))
    return;
  system_unmap(stack->pages, stack->size);
  stack->pages = NULL;
}
