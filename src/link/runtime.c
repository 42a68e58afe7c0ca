#include "link/runtime.h"

#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/module.h"
#include "link/compile.h"
#include "link/inspect.h"
#include "link/shipped.h"
#include "link/site_use.h"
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

static Text read_runtime(RuntimeFile *file, LLVMModuleRef program, const RuntimeBuild *build,
                         Strings *dependencies) {
  if (!path_is_source(file->path)) {
    Text contents = file_read(file->path);
    vector_push(dependencies, path_absolute(file->path));
    return contents;
  }
  Target target = target_of(program);
  Text bitcode = compile_runtime(file->path, &target, build, dependencies),
       source = file_read(file->path);
  file->source_hash = hash_bytes(HASH_SEED, source.data, source.length);
  text_finish(&source);
  return bitcode;
}

RuntimeFile *runtime_file_load(const char *path, LLVMModuleRef program, const RuntimeBuild *build,
                               Strings *dependencies) {
  RuntimeFile *file = allocate(1, sizeof *file);
  file->path = string_copy(path);
  Text contents = read_runtime(file, program, build, dependencies);
  LLVMContextRef context = ir_context_create();
  LLVMModuleRef module = ir_module_parse(context, path, &contents);
  text_finish(&contents);
  ir_module_verify_input(module, path);
  adopt_target(module, path, program);
  inspect_prototypes(module, file->path, &file->prototypes);

  // Without debug info, inlined code has the location of its site, and costs no metadata for each
  // copy.
  if (build->is_for_debugging)
    ir_module_allow_debug_info(program);
  else
    LLVMStripModuleDebugInfo(module);
  file->module = ir_module_copy_without_flags(module, LLVMGetModuleContext(program));
  LLVMContextDispose(context);
  return file;
}

RuntimeFile *runtime_file_load_shipped(const char *name, LLVMModuleRef program,
                                       Strings *dependencies) {
  char *path = shipped_bitcode_path(name, program);
  RuntimeFile *file = runtime_file_load(path, program, &(RuntimeBuild){0}, dependencies);
  file->is_shipped = true;
  free(path);
  return file;
}

void runtime_file_free(RuntimeFile *file) {
  LLVMDisposeModule(file->module);
  FOR_EACH (prototype, &file->prototypes)
    prototype_finish(prototype);
  vector_finish(&file->prototypes);
  free(file->path);
  free(file);
}

void runtime_add(Runtime *runtime, const RuntimeFile *file) {
  vector_push(&runtime->files, file);
  FOR_EACH (prototype, &file->prototypes)
    vector_push(&runtime->prototypes, *prototype);
  LLVMModuleRef copy = LLVMCloneModule(file->module);
  if (runtime->module)
    ir_module_link(runtime->module, copy, file->path);
  else
    runtime->module = copy;
}

uint64_t runtime_fingerprint(const Runtime *runtime) {
  LLVMModuleRef module = runtime->module;
  uint64_t hash = hash_string(HASH_SEED, path_base_name(ir_source_name(module)));
  FOR_EACH_GLOBAL (variable, module)
    if (!LLVMIsDeclaration(variable) && !LLVMIsGlobalConstant(variable))
      hash = hash_number(
          hash_string(hash, ir_name(variable)),
          LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(variable)));
  FOR_EACH_FUNCTION (function, module)
    if (!LLVMIsDeclaration(function))
      hash = hash_number(hash_string(hash, ir_name(function)), LLVMCountParams(function));
  FOR_EACH (file, &runtime->files)
    hash = (*file)->source_hash ? hash_number(hash, (*file)->source_hash) : hash;
  return hash;
}

bool runtime_spare_vector_registers(Runtime *runtime) {
  bool is_changed = false;
  FOR_EACH_FUNCTION (function, runtime->module) {
    if (LLVMGetFunctionCallConv(function) != LLVMPreserveAllCallConv ||
        LLVMIsDeclaration(function) || !function_is_only_called(function))
      continue;
    LLVMSetFunctionCallConv(function, LLVMPreserveMostCallConv);
    FOR_EACH_USE (use, function)
      LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMPreserveMostCallConv);
    is_changed = true;
  }
  return is_changed;
}

uint32_t runtime_site_state_size(const Runtime *runtime) {
  static const char name[] = SITE_STATE_SIZE_NAME;
  LLVMValueRef variable = runtime->module ? LLVMGetNamedGlobal(runtime->module, name) : NULL;
  LLVMValueRef value = variable ? LLVMGetInitializer(variable) : NULL;
  uint32_t maximum = options[OPTION_SITE_STATE_SIZE].maximum;
  if (!value)
    return 0;
  if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64 ||
      LLVMConstIntGetZExtValue(value) > maximum)
    fatal("%s: %s is out of range\nDefine it as a const int32_t from 0 to %u.",
          runtime_path(runtime), name, maximum);
  return (uint32_t)LLVMConstIntGetZExtValue(value);
}

const Prototype *runtime_find_hook(const Runtime *runtime, const Config *config,
                                   const Signature *signature) {
  char *name = signature_name(signature, config_prefix(config));
  const Prototype *found = NULL;
  FOR_EACH (prototype, &runtime->prototypes)
    found = !found && string_equals(prototype->name, name) ? prototype : found;
  free(name);
  return found;
}

bool runtime_is_hook(const Configs *configs, const char *name) {
  bool found = false;
  FOR_EACH (config, configs) {
    Signatures signatures = config_signatures(*config);
    FOR_EACH (signature, &signatures) {
      char *hook = signature_name(signature, config_prefix(*config));
      found |= string_equals(hook, name);
      free(hook);
    }
    vector_finish(&signatures);
  }
  return found;
}

static void accept_hook_without_info(const Runtime *runtime, Config *config) {
  Choice *choice = &config->hooks[HOOK_BASE_POINTER_INFO][PHASE_POST].choice;
  Signature signature = signature_of(choice, FORM_DIRECT);
  const Prototype *prototype = runtime_find_hook(runtime, config, &signature);
  if (prototype && !(choice->replaced & choice->enabled))
    choice->gives_no_info = string_equals(prototype->result, abi_type_spelling(ABI_VOID));
}

void runtime_check(const Runtime *runtime, Config *config) {
  accept_hook_without_info(runtime, config);
  // Modules must agree on whether globals can move, whichever runtime each one gets.
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      hook->unchanged = id == HOOK_GLOBAL ? 0 : choice_replaced(&hook->choice);
  bool is_whole = runtime->module;
  Signatures signatures = config_signatures(config);
  FOR_EACH (signature, &signatures) {
    HookConfig *hook = &config->hooks[signature->hook - hooks][signature->phase];
    const Prototype *prototype = runtime_find_hook(runtime, config, signature);
    hook->is_linked[signature->form] = prototype;
    if (!prototype || prototype_check(prototype, signature, config))
      hook->unchanged &= ~prototype_changed_arguments(prototype, signature);
    is_whole &= prototype || signature->form == FORM_INDIRECT;
  }
  vector_finish(&signatures);
  config->has_short_sites = is_whole && !module_may_read_site_details(runtime->module);
}

void runtime_finish(Runtime *runtime) {
  if (runtime->module)
    LLVMDisposeModule(runtime->module);
  vector_finish(&runtime->prototypes);
  vector_finish(&runtime->files);
}
