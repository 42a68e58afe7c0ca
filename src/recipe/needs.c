#include "recipe/needs.h"

#include "ir/globals.h"
#include "ir/module.h"
#include "recipe/preparer.h"

static bool has_lifetime_hook(const Runtime *runtime) {
  FOR_EACH_FUNCTION (function, runtime->module)
    if (strstr(ir_name(function), hooks[HOOK_LIFETIME_START].name) ||
        strstr(ir_name(function), hooks[HOOK_LIFETIME_END].name))
      return true;
  return false;
}

Needs recipe_needs(const Recipe *recipe, const char *triple, bool hosts_gpu_code) {
  LLVMModuleRef module = ir_module_create_empty(triple);
  LLVMContextRef context = LLVMGetModuleContext(module);
  Preparation preparation = {0};
  Sources sources = sources_list(recipe);
  preparation.files =
      sources_load(&sources, recipe, module, hosts_gpu_code, &preparation.dependencies);
  Runtimes runtimes = groups_form(&preparation.files, &recipe->configs);
  Needs needs = {0};
  FOR_EACH (runtime, &runtimes) {
    Declarations declared = declarations_take(runtime);
    needs.stages |= 1U << (declared.stage ? declared.stage : STAGE_LATE);
    needs.services |= declared.services;
    needs.has_coverage |= declared.coverage != NULL;
    needs.wants_scopes |= declared.stage == STAGE_MID && has_lifetime_hook(runtime);
    declarations_finish(&declared);
    runtime_finish(runtime);
  }
  vector_finish(&runtimes);
  sources_finish(&sources);
  preparation_finish(&preparation);
  LLVMContextDispose(context);
  return needs;
}
