#include "driver/exports.h"

#include "ir/globals.h"
#include "ir/module.h"
#include "link/share.h"
#include "recipe/parts.h"

static void add_export(Strings *flags, const char *name, const char *wildcard) {
  char *option = string_format("--export-dynamic-symbol=%s%s", name, wildcard);
  if (*name && !strings_contain(flags, option))
    strings_add(flags, option);
  free(option);
}

// Each is named in full, since gold takes no wildcard.
static void add_runtime_variables(Strings *flags, const Recipe *recipe, const char *triple) {
  LLVMModuleRef program = ir_module_create_empty(triple);
  Preparation preparation = recipe_prepare(recipe, program, (Occasion){.name = "the program"});
  Target target = target_of(program);
  FOR_EACH (part, &preparation.parts) {
    if (!part->runtime.module)
      continue;
    share_runtime(part->runtime.module, &target, part->fingerprint);
    FOR_EACH_GLOBAL (variable, part->runtime.module)
      if (!LLVMIsDeclaration(variable) && !global_is_local(variable) &&
          LLVMGetVisibility(variable) == LLVMDefaultVisibility &&
          !string_starts_with(ir_name(variable), "llvm."))
        add_export(flags, ir_name(variable), "");
  }
  preparation_finish(&preparation);
  LLVMContextDispose(LLVMGetModuleContext(program));
}

Strings exports_for_link(const Recipe *recipe, const char *triple, const Job *link) {
  Strings flags = {0};
  // A static PIE cannot relocate an exported thread-local, and no library could bind to it anyway.
  if (strings_contain(link, "--no-dynamic-linker"))
    return flags;
  add_export(&flags, DEFAULT_PREFIX, "*");
  FOR_EACH (config, &recipe->configs)
    add_export(&flags, config_prefix(*config), "*");
  add_runtime_variables(&flags, recipe, triple);
  return flags;
}
