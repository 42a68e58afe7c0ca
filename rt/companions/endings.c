// The hooks that the rewriter adds to every function of a module that has a tool. These calls run
// no destructor, so the results are written before them. Were they not, the store would have them.
#include "core/entry.h"

INSTRUMENTOR_FILTER(pre_call,
                    "callee_name.matches(\"^(exec[lv]p?e?|execveat|fexecve|daemon|_[eE]xit)$\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(exec[lv]p?e?|execveat|fexecve|daemon)$\")");

void __instrumentor_pre_call(char *callee_name) {
  __instrumentor_core_before_ending(callee_name[0] != '_');
}

void __instrumentor_post_call(void) {
  __instrumentor_core_after_ending();
}
