// The hook that the rewriter adds once beside all the tools that take samples. The kernel kills a
// thread whose signal stack has no room for a signal, so the sampler must hear of one beforehand.
#include "core/entry.h"

#include <signal.h>

INSTRUMENTOR_FILTER(pre_call, "callee_name == \"sigaltstack\" && num_parameters == 2");

void __instrumentor_pre_call(const void *parameters) {
  const stack_t *stack = *(const stack_t *const *)getValuePackEntry(parameters, 2, 0, NULL);
  if (stack && !(stack->ss_flags & SS_DISABLE))
    __instrumentor_core_before_signal_stack(stack->ss_size);
}
