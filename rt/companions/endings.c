// The hooks that the rewriter adds to every function of a module that has a tool. These calls run
// no destructor, so the results are written before them. Were they not, the store would have them.
#include "abi/device_image.h"
#include "core/entry.h"

INSTRUMENTOR_FILTER(pre_call,
                    "callee_name.matches(\"^(exec[lv]p?e?|execveat|fexecve|daemon|_[eE]xit)$\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(exec[lv]p?e?|execveat|fexecve|daemon)$\")");

// They exist if the program has GPU code.
__attribute__((weak)) void COLLECTOR_NAME(hip_ending)(void);
__attribute__((weak)) void COLLECTOR_NAME(cuda_ending)(void);
__attribute__((weak)) void COLLECTOR_NAME(omp_ending)(void);

void __instrumentor_pre_call(char *callee_name) {
  // _exit may be called in a signal handler, where a GPU's runtime may not.
  if (callee_name[0] != '_' && COLLECTOR_NAME(hip_ending))
    COLLECTOR_NAME(hip_ending)();
  if (callee_name[0] != '_' && COLLECTOR_NAME(cuda_ending))
    COLLECTOR_NAME(cuda_ending)();
  if (callee_name[0] != '_' && COLLECTOR_NAME(omp_ending))
    COLLECTOR_NAME(omp_ending)();
  __instrumentor_core_before_ending(callee_name[0] != '_');
}

void __instrumentor_post_call(void) {
  __instrumentor_core_after_ending();
}
