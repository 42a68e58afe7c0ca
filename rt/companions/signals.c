// The hooks that the rewriter adds once beside all the tools that take samples. The kernel kills a
// thread whose signal stack has no room for a signal, so the sampler must hear of one beforehand.
// pthread_cancel takes the sampler's signal for itself, and a change of the mask may block it.
#include "core/entry.h"

#include <signal.h>

INSTRUMENTOR_FILTER(pre_call, "callee_name == \"sigaltstack\" && num_parameters == 2");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(pthread_(cancel|sigmask)|sigprocmask)$\")");

void __instrumentor_pre_call(const void *parameters) {
  const stack_t *stack = *(const stack_t *const *)getValuePackEntry(parameters, 2, 0, NULL);
  if (stack && !(stack->ss_flags & SS_DISABLE))
    __instrumentor_core_before_signal_stack(stack->ss_size);
}

void __instrumentor_post_call(int32_t num_parameters) {
  // Of those functions, only pthread_cancel has one parameter. To compare names would call strcmp.
  if (num_parameters == 1)
    __instrumentor_core_after_cancel();
  else
    __instrumentor_core_after_masking();
}
