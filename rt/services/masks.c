#include "services/masks.h"

#include "core/tools.h"
#include "services/paths.h"

static bool follows_system_call(Peeker *peeker, uintptr_t pc) {
#if defined(__i386__)
  // Most calls go through the kernel's own code, on a page that it does not call readable.
  enum { ENTRY_LENGTH = 32 };
  if (pc - auxiliary_value(AT_SYSINFO) < ENTRY_LENGTH)
    return true;
#endif
  return peek_equals(peeker, pc - (sizeof SYSTEM_CALL - 1), SYSTEM_CALL, sizeof SYSTEM_CALL - 1);
}

// x86 keeps no number of the call. So the arguments must be those of an rt_sigprocmask that has led
// to the present mask, and may have let the signal in.
static bool may_have_unblocked(Peeker *peeker, const ucontext_t *context, uint64_t signal) {
#ifdef CONTEXT_CALL_NUMBER
  return context->uc_mcontext.CONTEXT_CALL_NUMBER == SYS_rt_sigprocmask;
#else
  enum { NEVER_BLOCKED = 1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1) };
  int how = (int)context->uc_mcontext.CONTEXT_ARGUMENT_1;
  uint64_t set, mask = mask_of_context(context);
  if ((how != SIG_SETMASK && how != SIG_UNBLOCK) ||
      !peek(peeker, (uintptr_t)context->uc_mcontext.CONTEXT_ARGUMENT_2, &set, sizeof set))
    return false;
  return how == SIG_SETMASK ? (set & ~(uint64_t)NEVER_BLOCKED) == mask
                            : set & signal && !(set & mask);
#endif
}

Blocking masks_find_blocking(Thread *thread, Process *process, const ucontext_t *context) {
  uint64_t signal = mask_of_sampling(process), old_mask;
  // A call such as ppoll has let it in for a moment.
  if (mask_of_context(context) & signal)
    return WAS_BLOCKED;
  const mcontext_t *registers = &context->uc_mcontext;
  Peeker peeker = paths_unwinder(thread, process, (Registers){0}).peeker;
  if (registers->CONTEXT_RESULT || registers->CONTEXT_ARGUMENT_4 != sizeof old_mask ||
      !may_have_unblocked(&peeker, context, signal) ||
      !follows_system_call(&peeker, registers_in(registers).pc))
    return WAS_NOT_BLOCKED;
  // Only a caller that asks for the old mask leaves no doubt.
  uintptr_t old = (uintptr_t)registers->CONTEXT_ARGUMENT_3;
  if (!old || !peek(&peeker, old, &old_mask, sizeof old_mask))
    return MAY_HAVE_BEEN_BLOCKED;
  return old_mask & signal ? WAS_BLOCKED : WAS_NOT_BLOCKED;
}

static bool has_blocking_handler(const Process *process) {
  // The C library's own handlers are not the program's.
  enum { FIRST_OF_C_LIBRARY = 32, LAST_OF_C_LIBRARY = 33, LAST_SIGNAL = 64 };
  for (int number = 1; number <= LAST_SIGNAL; number++) {
    SignalAction action = {0};
    if (number != timers_signal(process) &&
        (number < FIRST_OF_C_LIBRARY || number > LAST_OF_C_LIBRARY))
      SYSTEM(SYS_rt_sigaction, number, NULL, &action, sizeof(uint64_t));
    if (action.handler > (uintptr_t)SIG_IGN && mask_of_action(&action) & mask_of_sampling(process))
      return true;
  }
  return false;
}

void masks_caution_of_handlers(Process *process) {
  if (!has_blocking_handler(process))
    return;
  for (Tool *tool = process->tools; tool; tool = tool->next)
    if (shape_has(tool->shape, SAMPLES_TIME))
      tool_add_caution(process, tool,
                       "A signal handler of the program's blocks the sampling signal; if it has "
                       "run, its time may count at the code that it interrupted");
}
