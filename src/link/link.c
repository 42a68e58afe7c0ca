#include "link/runtime.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/module.h"
#include "link/isolate.h"
#include "link/share.h"
#include "support/diagnostic.h"
#include "support/map.h"

#define INSTCOMBINE "instcombine<no-verify-fixpoint>"

static void inline_hooks(LLVMModuleRef program, CleanUp clean_up) {
  if (clean_up == CLEAN_UP_LIGHT) {
    ir_module_run_passes(program,
                         "always-inline,function(sroa<preserve-cfg>,instsimplify),globaldce");
    return;
  }
  ir_module_run_passes(program, "always-inline,globaldce");
  isolate_accesses(program);
  ir_module_run_passes(program,
                       "function(sroa<modify-cfg>,early-cse<memssa>," INSTCOMBINE
                       ",simplifycfg,loop-mssa(licm<allowspeculation>),gvn,dse," INSTCOMBINE
                       ",adce,simplifycfg),globaldce");
}

static void check_cpu(LLVMValueRef function, LLVMValueRef model, const char *path) {
  const char *own = attribute_string(function, "target-cpu");
  const char *wanted = attribute_string(model, "target-cpu");
  if (own && *own && wanted && !string_equals(own, wanted))
    fatal("%s: '%s' is compiled for the GPU %s, but the module for %s\n"
          "Compile the runtime with no -mcpu or -march, or pass its .c file.",
          path, ir_name(function), own, wanted);
}

// A GPU runtime is built for no particular chip, and takes on that of the program.
static void adopt_gpu(LLVMModuleRef runtime, LLVMModuleRef program, const char *path) {
  LLVMValueRef model = function_with_fewest_features(program);
  FOR_EACH_FUNCTION (function, runtime)
    if (model && !LLVMIsDeclaration(function)) {
      check_cpu(function, model, path);
      attributes_copy_target(model, function);
    }
}

// Forced inlining ignores CPU features, and the code generator then crashes.
static void check_features(LLVMValueRef hook, LLVMValueRef caller, const Target *target,
                           const char *path) {
  const char *offered = attribute_string(caller, "target-features");
  Strings needed = strings_split(attribute_string(hook, "target-features"), ",");
  Strings available = strings_split(offered ? offered : "", ",");
  Text missing = {0};
  FOR_EACH (feature, &needed)
    if (**feature == '+' && !strings_contain(&available, *feature) &&
        !target_always_has_feature(target, *feature))
      text_printf(&missing, " %s", *feature + 1);
  if (missing.length)
    fatal("%s: '%s' cannot be inlined into '%s', which lacks the CPU features:%s\n"
          "Compile the runtime for the program's CPU, or mark the hook noinline.",
          path, ir_name(hook), ir_name(caller), missing.data);
  strings_finish(&needed);
  strings_finish(&available);
}

static void check_callers(LLVMValueRef hook, LLVMValueRef declaration, const Target *target,
                          const char *path) {
  if (!attribute_string(hook, "target-features"))
    return;
  Map checked = {0};
  FOR_EACH_USE (use, declaration) {
    LLVMValueRef call = LLVMIsAInstruction(LLVMGetUser(use));
    LLVMValueRef caller = call ? ir_function_of(call) : NULL;
    if (caller && !map_get(&checked, caller)) {
      map_put(&checked, caller, caller);
      check_features(hook, caller, target, path);
    }
  }
  map_finish(&checked);
}

// Returns whether the program calls a hook that is to be inlined.
static bool prepare_hooks(const Runtime *runtime, LLVMModuleRef program, const Config *config) {
  Target target = target_of(program);
  Signatures signatures = config_signatures(config);
  bool inlines = false;
  FOR_EACH (signature, &signatures) {
    char *name = signature_name(signature, config_prefix(config));
    LLVMValueRef hook = LLVMGetNamedFunction(runtime->module, name);
    LLVMValueRef declaration = LLVMGetNamedFunction(program, name);
    free(name);
    if (!hook || LLVMIsDeclaration(hook))
      continue;
    global_make_mergeable(&target, hook, LLVMLinkOnceODRLinkage);
    LLVMSetVisibility(hook, LLVMHiddenVisibility);
    // At -O0 every function is noinline, which is not the author's wish.
    if (attribute_is_set(hook, ON_FUNCTION, "optnone")) {
      attribute_remove(hook, ON_FUNCTION, "optnone");
      attribute_remove(hook, ON_FUNCTION, "noinline");
    }
    if (declaration && config_flag(config, OPTION_INLINE_RUNTIME) &&
        !attribute_is_set(hook, ON_FUNCTION, "noinline")) {
      check_callers(hook, declaration, &target, runtime->paths.items[0]);
      attribute_add(hook, ON_FUNCTION, "alwaysinline");
      inlines = true;
    }
  }
  vector_finish(&signatures);
  return inlines;
}

// Once the runtime's symbols are mergeable, the linker would silently pick one of the two.
static void check_no_clash(LLVMValueRef global, LLVMModuleRef program, const char *path) {
  if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) != LLVMExternalLinkage)
    return;
  LLVMValueRef rival = global_find(program, ir_name(global));
  if (rival && !LLVMIsDeclaration(rival) && LLVMGetLinkage(rival) == LLVMExternalLinkage)
    fatal("%s: '%s' is defined by both the runtime and %s\nRename one, or make it static.", path,
          ir_name(global), ir_source_name(program));
}

void runtime_link(Runtime *runtime, LLVMModuleRef program, const Configs *configs,
                  CleanUp clean_up) {
  const char *path = runtime->paths.items[0];
  Target target = target_of(program);
  FOR_EACH_FUNCTION (function, runtime->module)
    check_no_clash(function, program, path);
  FOR_EACH_GLOBAL (variable, runtime->module)
    check_no_clash(variable, program, path);
  if (target.is_gpu)
    adopt_gpu(runtime->module, program, path);
  if (clean_up == CLEAN_UP_THOROUGH)
    isolate_mark_variables(runtime->module);
  share_runtime(runtime->module, &target);
  bool inlines = false;
  FOR_EACH (config, configs)
    inlines |= prepare_hooks(runtime, program, *config);

  ir_module_link(program, runtime->module, path);
  runtime->module = NULL;
  if (inlines)
    inline_hooks(program, clean_up);
}
