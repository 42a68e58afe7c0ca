#include "recipe/groups.h"

#include "ir/globals.h"
#include "link/declarations.h"

static bool is_claim(LLVMValueRef global) {
  return global && !LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage;
}

bool module_claims(LLVMModuleRef module, const char *name) {
  return is_claim(global_find(module, name));
}

static bool is_need(LLVMValueRef global) {
  return LLVMIsDeclaration(global);
}

// Whether `other` claims the name of some symbol of `module` that passes the test.
static bool claims_any(LLVMModuleRef other, LLVMModuleRef module, bool (*test)(LLVMValueRef)) {
  FOR_EACH_FUNCTION (function, module)
    if (test(function) && module_claims(other, ir_name(function)))
      return true;
  FOR_EACH_GLOBAL (variable, module)
    if (test(variable) && module_claims(other, ir_name(variable)))
      return true;
  return false;
}

static bool can_join(const Runtime *runtime, const RuntimeFile *file) {
  return !file->is_shipped && !runtime->files.items[0]->is_shipped &&
         !claims_any(runtime->module, file->module, is_claim);
}

static bool uses_tool(LLVMModuleRef module) {
  return global_find(module, DEFAULT_PREFIX "this_tool") ||
         global_find(module, DEFAULT_PREFIX "count_site");
}

static bool belongs_to(const Runtime *runtime, const RuntimeFile *file) {
  LLVMModuleRef own = file->module, other = runtime->module;
  if (!can_join(runtime, file))
    return false;
  if (!module_declares_tool(own) && !module_declares_tool(other))
    return true;
  return claims_any(own, other, is_need) || claims_any(other, own, is_need) ||
         uses_tool(module_declares_tool(own) ? other : own);
}

static bool only_helps(const RuntimeFile *file, const Configs *configs) {
  FOR_EACH (prototype, &file->prototypes) {
    if (prototype_is_meant_as_hook(prototype, DEFAULT_PREFIX))
      return false;
    FOR_EACH (config, configs)
      if (prototype_is_meant_as_hook(prototype, config_prefix(*config)))
        return false;
  }
  return !module_declares_tool(file->module);
}

static bool has_file(const Runtime *runtime, const RuntimeFile *file) {
  FOR_EACH (member, &runtime->files)
    if (*member == file)
      return true;
  return false;
}

// Of two helpers that define the same thing, a runtime gets the next one after its own first file.
static void add_used_helpers(Runtime *runtime, const RuntimeFiles *files, const Configs *configs) {
  size_t first = 0;
  while (files->items[first] != runtime->files.items[0])
    first++;
  for (size_t count = 0; count != runtime->files.count;) {
    count = runtime->files.count;
    for (size_t i = 1; i < files->count; i++) {
      const RuntimeFile *file = files->items[(first + i) % files->count];
      if (only_helps(file, configs) && !has_file(runtime, file) &&
          claims_any(file->module, runtime->module, is_need) && can_join(runtime, file))
        runtime_add(runtime, file);
    }
  }
}

static void place(Runtimes *runtimes, const RuntimeFile *file,
                  bool (*fits)(const Runtime *, const RuntimeFile *)) {
  FOR_EACH (runtime, runtimes)
    if (has_file(runtime, file))
      return;
  FOR_EACH (runtime, runtimes)
    if (fits(runtime, file)) {
      runtime_add(runtime, file);
      return;
    }
  vector_push(runtimes, (Runtime){0});
  runtime_add(vector_last(runtimes), file);
}

Runtimes groups_form(const RuntimeFiles *files, const Configs *configs) {
  Runtimes runtimes = {0};
  FOR_EACH (file, files)
    if (!only_helps(*file, configs))
      place(&runtimes, *file, belongs_to);
  FOR_EACH (runtime, &runtimes)
    add_used_helpers(runtime, files, configs);
  // A helper that nothing uses may still have a constructor.
  FOR_EACH (file, files)
    place(&runtimes, *file, can_join);
  return runtimes;
}
