// A user's runtime, or a shipped one: loading it, and linking it into a module.
#ifndef LINK_RUNTIME_H
#define LINK_RUNTIME_H

#include "config/prototype.h"
#include "ir/target.h"

// The union of some files. A zeroed Runtime is empty.
typedef struct {
  LLVMModuleRef module;
  Strings paths;
  // Of the functions that it defines and does not keep to itself.
  Prototypes prototypes;
  // Every file that it was made from.
  Strings dependencies;
} Runtime;

// Adds bitcode, text IR, or a source that `compiler` compiles for the module's target.
void runtime_add(Runtime *runtime, const char *path, LLVMModuleRef program, const char *compiler);
// The value of its __instrumentor_site_state_size, or 0.
uint32_t runtime_site_state_size(const Runtime *runtime);
// Reports each hook whose signature is not the config's, and notes in the config which replacements
// change nothing: those then cost nothing either.
void runtime_check(const Runtime *runtime, Config *config);
void runtime_finish(Runtime *runtime);

// How much work goes into the code once hooks are inlined.
typedef enum {
  // Folds constants and turns slots into registers. For code that will be optimised again.
  CLEAN_UP_LIGHT,
  // Also merges and hoists what the hooks do. For code that goes straight to the code generator.
  CLEAN_UP_THOROUGH,
} CleanUp;

// Links the runtime into `program`, which uses up its module, and inlines the hooks of those
// `configs` that ask for it.
void runtime_link(Runtime *runtime, LLVMModuleRef program, const Configs *configs,
                  CleanUp clean_up);

#endif
