#include "link/runtime.h"

#include "ir/globals.h"
#include "ir/module.h"
#include "link/compile.h"
#include "link/inspect.h"
#include "support/diagnostic.h"
#include "support/file.h"

static void adopt_target(LLVMModuleRef module, const char *path, LLVMModuleRef program) {
  const char *own = LLVMGetTarget(module), *wanted = target_of(program).triple;
  if (*own && !triples_are_compatible(own, wanted))
    fatal("%s: the runtime's target triple is %s, but that of %s is %s\n"
          "Compile it with --target=%s, or pass its .c file.",
          path, own, ir_source_name(program), wanted, wanted);
  LLVMSetTarget(module, LLVMGetTarget(program));
  LLVMSetDataLayout(module, LLVMGetDataLayoutStr(program));
}

void runtime_add(Runtime *runtime, const char *path, LLVMModuleRef program, const char *compiler) {
  if (strings_contain(&runtime->paths, path))
    return;
  strings_add(&runtime->paths, path);
  const char *name = *vector_last(&runtime->paths);
  Text contents;
  if (path_is_source(path)) {
    Target target = target_of(program);
    contents = compile_runtime(path, &target, compiler, &runtime->dependencies);
  } else {
    contents = file_read(path);
    vector_push(&runtime->dependencies, path_absolute(path));
  }
  LLVMContextRef context = ir_context_create();
  LLVMModuleRef module = ir_module_parse(context, path, &contents);
  text_finish(&contents);
  ir_module_verify_input(module, path);
  adopt_target(module, path, program);
  inspect_prototypes(module, name, &runtime->prototypes);

  // Inlined code then has the location of its site, and costs no metadata for each copy.
  LLVMStripModuleDebugInfo(module);
  LLVMModuleRef copy = ir_module_copy_without_flags(module, LLVMGetModuleContext(program));
  LLVMContextDispose(context);
  if (runtime->module)
    ir_module_link(runtime->module, copy, path);
  else
    runtime->module = copy;
}

uint32_t runtime_site_state_size(const Runtime *runtime) {
  static const char name[] = DEFAULT_PREFIX "site_state_size";
  LLVMValueRef variable = runtime->module ? LLVMGetNamedGlobal(runtime->module, name) : NULL;
  LLVMValueRef value = variable ? LLVMGetInitializer(variable) : NULL;
  uint32_t maximum = options[OPTION_SITE_STATE_SIZE].maximum;
  if (!value)
    return 0;
  if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64 ||
      LLVMConstIntGetZExtValue(value) > maximum)
    fatal("%s: %s is out of range\nDefine it as a const int32_t from 0 to %u.",
          runtime->paths.items[0], name, maximum);
  return (uint32_t)LLVMConstIntGetZExtValue(value);
}

static const Prototype *find_prototype(const Runtime *runtime, const char *name) {
  FOR_EACH (prototype, &runtime->prototypes)
    if (string_equals(prototype->name, name))
      return prototype;
  return NULL;
}

void runtime_check(const Runtime *runtime, Config *config) {
  // Modules must agree on whether globals can move, whichever runtime each one gets.
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      hook->unchanged = id == HOOK_GLOBAL ? 0 : choice_replaced(&hook->choice);
  Signatures signatures = config_signatures(config);
  FOR_EACH (signature, &signatures) {
    char *name = signature_name(signature, config_prefix(config));
    const Prototype *prototype = find_prototype(runtime, name);
    if (!prototype || prototype_check(prototype, signature, config))
      config->hooks[signature->hook - hooks][signature->phase].unchanged &=
          ~prototype_changed_arguments(prototype, signature);
    free(name);
  }
  vector_finish(&signatures);
}

void runtime_finish(Runtime *runtime) {
  if (runtime->module)
    LLVMDisposeModule(runtime->module);
  FOR_EACH (prototype, &runtime->prototypes)
    prototype_finish(prototype);
  vector_finish(&runtime->prototypes);
  strings_finish(&runtime->paths);
  strings_finish(&runtime->dependencies);
}
