#include "link/link.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/module.h"
#include "link/isolate.h"
#include "link/kit.h"
#include "link/share.h"
#include "plan/marks.h"
#include "support/diagnostic.h"
#include "support/map.h"

#define INSTCOMBINE "instcombine<no-verify-fixpoint>"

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

static void keep_calls_in_crowded_functions(LLVMValueRef declaration, uintptr_t limit) {
  Map call_counts = {0};
  FOR_EACH_USE (use, declaration)
    if (use_is_callee(use)) {
      LLVMValueRef caller = ir_function_of(LLVMGetUser(use));
      map_put(&call_counts, caller, map_number((uintptr_t)map_get(&call_counts, caller) + 1));
    }
  FOR_EACH_USE (use, declaration)
    if (use_is_callee(use) &&
        (uintptr_t)map_get(&call_counts, ir_function_of(LLVMGetUser(use))) > limit)
      attribute_add(LLVMGetUser(use), ON_FUNCTION, "noinline");
  map_finish(&call_counts);
}

static void prefer_inlining(LLVMValueRef function) {
  // At -O0 every function is noinline, which is not the author's wish.
  if (attribute_is_set(function, ON_FUNCTION, "optnone")) {
    attribute_remove(function, ON_FUNCTION, "optnone");
    attribute_remove(function, ON_FUNCTION, "noinline");
  }
}

// Whether anything is left of the function for the optimiser to merge or hoist, once the kit's
// calls are lowered and its tests of constants are folded.
static bool has_own_code(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      LLVMValueRef callee =
          instruction_is_call(instruction) ? LLVMGetCalledValue(instruction) : NULL;
      if (callee ? !*called_intrinsic(instruction) &&
                       !string_starts_with(ir_name(callee), CORE_PREFIX) && !kit_is_counter(callee)
                 : LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                       LLVMIsAAtomicCmpXchgInst(instruction))
        return true;
    }
  return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMVoidTypeKind;
}

static void prepare_hook(Linker *linker, const Runtime *runtime, const Config *config,
                         const Signature *signature) {
  Target target = target_of(linker->program);
  char *name = signature_name(signature, config_prefix(config)),
       *symbol = config_hook_symbol(config, signature);
  LLVMValueRef hook = LLVMGetNamedFunction(runtime->module, name),
               mention = LLVMGetNamedFunction(linker->program, name);
  if (hook && !LLVMIsDeclaration(hook)) {
    // The program may call a hook itself.
    if (mention && LLVMIsDeclaration(mention) && !function_is_hook(mention)) {
      LLVMReplaceAllUsesWith(
          mention, function_declare(linker->program, symbol, LLVMGlobalGetValueType(mention)));
      LLVMDeleteFunction(mention);
    }
    LLVMValueRef declaration = LLVMGetNamedFunction(linker->program, symbol);
    prefer_inlining(hook);
    bool must_inline = (target.is_gpu && config->has_kit_word) || config->is_of_coverage;
    if (declaration && (must_inline || (config_flag(config, OPTION_INLINE_RUNTIME) &&
                                        !attribute_is_set(hook, ON_FUNCTION, "noinline")))) {
      check_callers(hook, declaration, &target, runtime_path(runtime));
      attribute_remove(hook, ON_FUNCTION, "noinline");
      attribute_add(hook, ON_FUNCTION, "alwaysinline");
      uint32_t limit = config->options[OPTION_MAX_INLINED_CALLS].number;
      if (limit && !must_inline)
        keep_calls_in_crowded_functions(declaration, limit);
      linker->inlines = true;
      HookId id = (HookId)(signature->hook - hooks);
      linker->inlines_own_code |= has_own_code(hook);
      linker->has_work_to_merge |= has_own_code(hook) && id != HOOK_FUNCTION && id != HOOK_CALL;
    } else if (!config_flag(config, OPTION_INLINE_RUNTIME) &&
               !attribute_is_set(hook, ON_FUNCTION, "alwaysinline") && LLVMGetSubprogram(hook)) {
      attribute_add(hook, ON_FUNCTION, "noinline");
    }
    ir_set_name(hook, symbol);
    global_make_mergeable(&target, hook, LLVMLinkOnceODRLinkage);
    LLVMSetVisibility(hook, LLVMHiddenVisibility);
    mark_hook(hook);
  }
  free(name);
  free(symbol);
}

// A count costs next to nothing once its site is a constant, so the helpers that count are inlined
// too, unless their author has said otherwise. Coverage can list only the places of such counts,
// and so leaves no choice.
static void inline_counting_helpers(const Runtime *runtime, const Configs *configs) {
  bool is_forced = configs->count && configs->items[0]->is_of_coverage;
  Values pending = {0};
  FOR_EACH_FUNCTION (function, runtime->module)
    if (kit_is_counter(function))
      vector_push(&pending, function);
  while (pending.count) {
    LLVMValueRef callee = pending.items[--pending.count];
    FOR_EACH_USE (use, callee) {
      LLVMValueRef helper =
          instruction_is_call(LLVMGetUser(use)) ? ir_function_of(LLVMGetUser(use)) : NULL;
      if (!helper || runtime_is_hook(configs, ir_name(helper)) ||
          (LLVMGetSubprogram(helper) && !is_forced))
        continue;
      prefer_inlining(helper);
      if (is_forced)
        attribute_remove(helper, ON_FUNCTION, "noinline");
      if (!attribute_is_set(helper, ON_FUNCTION, "noinline") &&
          !attribute_is_set(helper, ON_FUNCTION, "alwaysinline")) {
        attribute_add(helper, ON_FUNCTION, "alwaysinline");
        vector_push(&pending, helper);
      }
    }
  }
  vector_finish(&pending);
  if (!is_forced)
    return;
  // Unoptimised code passes its site through memory.
  FOR_EACH_FUNCTION (function, runtime->module)
    if (runtime_is_hook(configs, ir_name(function)))
      prefer_inlining(function);
  ir_module_run_passes(runtime->module, "always-inline,function(sroa<preserve-cfg>)");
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

void linker_add(Linker *linker, Runtime *runtime, const Configs *configs, uint64_t fingerprint) {
  const char *path = runtime_path(runtime);
  LLVMModuleRef program = linker->program;
  Target target = target_of(program);
  Values symbols = module_symbols(runtime->module);
  FOR_EACH (symbol, &symbols)
    check_no_clash(*symbol, program, path);
  vector_finish(&symbols);
  if (target.is_gpu && !target_is_cpu_device(&target))
    adopt_gpu(runtime->module, program, path);
  if (linker->clean_up == CLEAN_UP_THOROUGH)
    isolate_mark_variables(runtime->module);
  inline_counting_helpers(runtime, configs);
  share_runtime(runtime->module, &target, fingerprint);
  FOR_EACH (config, configs) {
    Signatures signatures = config_signatures(*config);
    FOR_EACH (signature, &signatures)
      prepare_hook(linker, runtime, *config, signature);
    vector_finish(&signatures);
  }
  ir_module_link(program, runtime->module, path);
  runtime->module = NULL;
}

static bool is_added(LLVMValueRef function) {
  return attribute_is_set(function, ON_FUNCTION, "disable_sanitizer_instrumentation");
}

// The program's own functions wait for the compiler, so that each keeps its one set of counters.
void linker_inline(const Linker *linker) {
  if (linker->inlines)
    ir_module_inline_some(linker->program, is_added);
}

static void clean_up(const Linker *linker) {
  if (linker->clean_up == CLEAN_UP_NONE) {
    ir_module_run_passes(linker->program, "globaldce");
    return;
  }
  if (linker->clean_up == CLEAN_UP_LIGHT || !linker->inlines_own_code) {
    ir_module_run_passes(linker->program, "function(sroa<preserve-cfg>,instsimplify),globaldce");
    return;
  }
  ir_module_run_passes(linker->program, "globaldce");
  if (!linker->has_work_to_merge) {
    ir_module_run_passes(linker->program, "function(sroa<modify-cfg>,early-cse," INSTCOMBINE
                                          ",simplifycfg),globaldce");
    return;
  }
  isolate_accesses(linker->program);
  ir_module_run_passes(linker->program,
                       "function(sroa<modify-cfg>,early-cse<memssa>," INSTCOMBINE
                       ",simplifycfg,loop-mssa(licm<allowspeculation>),gvn,dse," INSTCOMBINE
                       ",adce,simplifycfg),globaldce");
}

void linker_finish(const Linker *linker) {
  if (!linker->inlines)
    return;
  // Nothing refers to this list of clang's coverage, which a later pass finds by its name.
  LLVMValueRef names = LLVMGetNamedGlobal(linker->program, "__llvm_coverage_names");
  if (names)
    LLVMSetLinkage(names, LLVMExternalLinkage);
  linker_inline(linker);
  clean_up(linker);
  if (names)
    LLVMSetLinkage(names, LLVMInternalLinkage);
}
