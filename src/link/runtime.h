// Runtimes, a user's or a shipped one: loading their files, and checking them against a config.
#ifndef LINK_RUNTIME_H
#define LINK_RUNTIME_H

#include "config/prototype.h"
#include "link/compile.h"

// One file, for one module's target.
typedef struct {
  char *path;
  // In the context of that module.
  LLVMModuleRef module;
  // Of the functions that it defines and does not keep to itself.
  Prototypes prototypes;
  // Of its text if it is a source, else 0.
  uint64_t source_hash;
  // Set if it came with the program.
  bool is_shipped;
} RuntimeFile;

// Loads bitcode, text IR, or a source. Adds the files that it was made from to `dependencies`.
RuntimeFile *runtime_file_load(const char *path, LLVMModuleRef program, const RuntimeBuild *build,
                               Strings *dependencies);
RuntimeFile *runtime_file_load_shipped(const char *name, LLVMModuleRef program,
                                       Strings *dependencies);
void runtime_file_free(RuntimeFile *file);

// The union of some files, which must outlive it. A zeroed Runtime is empty.
typedef struct {
  LLVMModuleRef module;
  VECTOR(const RuntimeFile *) files;
  Prototypes prototypes;
} Runtime;

void runtime_add(Runtime *runtime, const RuntimeFile *file);
// For messages.
static inline const char *runtime_path(const Runtime *runtime) {
  return runtime->files.items[0]->path;
}

// Tells runtimes apart, and versions of one, however the path was spelt.
uint64_t runtime_fingerprint(const Runtime *runtime);

#define SITE_STATE_SIZE_NAME DEFAULT_PREFIX "site_state_size"

// The value of its SITE_STATE_SIZE_NAME, or 0.
uint32_t runtime_site_state_size(const Runtime *runtime);
// Null if it has no hook with that signature's name.
const Prototype *runtime_find_hook(const Runtime *runtime, const Config *config,
                                   const Signature *signature);
// Whether one of the configs calls a function of that name.
bool runtime_is_hook(const Configs *configs, const char *name);
// Reports each hook whose signature is not the config's, and notes in the config which hooks it
// has, and which replacements change nothing: those then cost nothing either.
void runtime_check(const Runtime *runtime, Config *config);
void runtime_finish(Runtime *runtime);
// A preserve_all function saves vector registers only as wide as it is compiled for, while the
// program's code that hooks are inlined into may use wider ones. This makes each preserve_most, so
// that its callers save them. True if there was one.
bool runtime_spare_vector_registers(Runtime *runtime);

#endif
