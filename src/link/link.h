// Links runtimes into a module, and inlines their hooks.
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "link/runtime.h"

// How much work goes into the code once hooks are inlined.
typedef enum {
  // For code that another rewrite will see, and must find as the compiler has left it.
  CLEAN_UP_NONE,
  // Folds constants and turns slots into registers. For code that will be optimised again.
  CLEAN_UP_LIGHT,
  // Also merges and hoists what the hooks do. For code that goes straight to the code generator.
  CLEAN_UP_THOROUGH,
} CleanUp;

// Start with only the first two set.
typedef struct {
  LLVMModuleRef program;
  CleanUp clean_up;
  // Some hook is to be inlined; and some such hook does more than call the kit.
  bool inlines, inlines_own_code;
  // Such a hook is on something smaller than a call, so its copies may have work in common.
  bool has_work_to_merge;
} Linker;

// Links the runtime in, which uses up its module. `configs` say which of its functions are hooks.
void linker_add(Linker *linker, Runtime *runtime, const Configs *configs, uint64_t fingerprint);
// Inlines the hooks, and whatever else of ours is alwaysinline.
void linker_inline(const Linker *linker);
// Inlines what has been added since, and tidies up.
void linker_finish(const Linker *linker);

#endif
