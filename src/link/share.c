#include "link/share.h"

#include "abi/kit.h"
#include "catalog/hooks.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/marks.h"

#include <inttypes.h>
#include <llvm-c/Comdat.h>

typedef struct {
  LLVMModuleRef module;
  const Target *target;
  LLVMBuilderRef builder;
  uint64_t fingerprint;
} Sharing;

static void rename_shared(const Sharing *sharing, LLVMValueRef global, unsigned ordinal) {
  char *name = *ir_name(global) ? string_copy(ir_name(global)) : string_format("%u", ordinal);
  global_rename(sharing->target, global, SHARED_PREFIX "%012" PRIx64 ".%s",
                sharing->fingerprint >> 16, name);
  free(name);
}

// Others, such as C++'s inline variables, are merged already.
static bool needs_sharing(LLVMValueRef global) {
  return global_is_sole_definition(global) && !LLVMGetComdat(global);
}

static void share_variables(const Sharing *sharing) {
  Values variables = {0};
  FOR_EACH_GLOBAL (variable, sharing->module) {
    bool is_literal = global_is_local(variable) && LLVMIsGlobalConstant(variable) &&
                      LLVMGetUnnamedAddress(variable) == LLVMGlobalUnnamedAddr;
    if (needs_sharing(variable) && !is_literal)
      vector_push(&variables, variable);
  }
  for (unsigned i = 0; i < variables.count; i++) {
    LLVMValueRef variable = variables.items[i];
    bool is_static = global_is_local(variable);
    // A code object keeps its own, and its symbols cannot be preempted.
    if (!sharing->target->is_gpu && LLVMGetVisibility(variable) == LLVMDefaultVisibility)
      variable = variable_make_preemptible(variable);
    if (is_static)
      rename_shared(sharing, variable, i);
    global_make_mergeable(sharing->target, variable,
                          is_static ? LLVMLinkOnceODRLinkage : LLVMWeakODRLinkage);
    if (is_static && sharing->target->is_gpu)
      LLVMSetVisibility(variable, LLVMHiddenVisibility);
  }
  vector_finish(&variables);
}

// Each library keeps its own copy of the code. A function that is neither static nor hidden stays
// available to the program under its own name.
static void share_functions(const Sharing *sharing) {
  unsigned ordinal = 0;
  FOR_EACH_FUNCTION (function, sharing->module) {
    if (!LLVMIsDeclaration(function)) {
      attribute_add(function, ON_FUNCTION, "disable_sanitizer_instrumentation");
      mark_body(function);
    }
    // The program may have the same inline function, and there it is instrumented.
    bool is_inline = LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage;
    if (!needs_sharing(function) && !is_inline)
      continue;
    bool is_renamed = is_inline || global_is_local(function);
    bool is_private = is_renamed || LLVMGetVisibility(function) == LLVMHiddenVisibility;
    if (is_renamed)
      rename_shared(sharing, function, ordinal++);
    global_make_mergeable(sharing->target, function,
                          is_private ? LLVMLinkOnceODRLinkage : LLVMWeakODRLinkage);
    if (is_private)
      LLVMSetVisibility(function, LLVMHiddenVisibility);
  }
  for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(sharing->module); alias;
       alias = LLVMGetNextGlobalAlias(alias))
    if (LLVMGetLinkage(alias) == LLVMExternalLinkage)
      LLVMSetLinkage(alias, LLVMWeakODRLinkage);
}

static LLVMValueRef add_counter(const Sharing *sharing, const char *purpose, LLVMValueRef owner) {
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetModuleContext(sharing->module));
  LLVMValueRef counter = variable_add_private(sharing->module, LLVMConstNull(i32), false);
  global_rename(sharing->target, counter, "%s.%s", ir_name(owner), purpose);
  return counter;
}

// Makes a function that adds `step` to the counter, and calls `guarded`, if any, when the counter
// has thereby left or reached zero. The dynamic linker runs these one at a time.
static LLVMValueRef add_stepper(const Sharing *sharing, LLVMValueRef counter, int step,
                                LLVMValueRef guarded) {
  LLVMBuilderRef builder = sharing->builder;
  // glibc passes argc, argv and envp, which a constructor may declare.
  unsigned count = guarded ? LLVMCountParams(guarded) : 0;
  LLVMTypeRef *types = allocate(count, sizeof *types);
  LLVMValueRef *arguments = allocate(count, sizeof *arguments);
  if (guarded)
    LLVMGetParamTypes(LLVMGlobalGetValueType(guarded), types);
  LLVMValueRef stepper = function_add_internal(sharing->module, types, count);
  LLVMGetParams(stepper, arguments);
  global_rename(sharing->target, stepper, "%s.step", ir_name(counter));
  LLVMTypeRef type = LLVMGlobalGetValueType(counter);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(stepper));
  LLVMValueRef before = LLVMBuildLoad2(builder, type, counter, "");
  LLVMValueRef after = LLVMBuildAdd(builder, before, LLVMConstInt(type, (uint64_t)step, true), "");
  LLVMBuildStore(builder, after, counter);
  if (guarded) {
    LLVMBasicBlockRef done =
        build_if(builder, LLVMBuildIsNull(builder, step > 0 ? before : after, ""));
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(guarded), guarded, arguments, count, "");
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
  }
  LLVMBuildRetVoid(builder);
  free(types);
  free(arguments);
  return stepper;
}

// One with a key belongs to a C++ inline variable, and has a guard of its own.
static bool needs_guard(const Structor *structor) {
  return LLVMIsAFunction(structor->function) && LLVMIsNull(structor->key);
}

// Hooks run in the program's own constructors, whose priorities start at 101. So a runtime's go
// before those and keep their order, and its destructors go after. An author who has chosen a
// priority later than that of the module hooks means it.
static void enclose_hooks(Structors *structors) {
  enum { UNSET_PRIORITY = 65535, LAST_RESERVED_PRIORITY = 100 };
  FOR_EACH (structor, structors)
    if (structor->priority >= MODULE_HOOK_PRIORITY - 1 && structor->priority != UNSET_PRIORITY)
      return;
  for (unsigned next = DEFERRED_RESOLVER_PRIORITY - 1; next > CORE_PRIORITY; next--) {
    unsigned latest = 0;
    FOR_EACH (structor, structors)
      if (structor->priority > LAST_RESERVED_PRIORITY && structor->priority > latest)
        latest = structor->priority;
    FOR_EACH (structor, structors)
      if (latest && structor->priority == latest)
        structor->priority = next;
  }
}

// The first module to load constructs the runtime, and the last to unload destroys it.
static void guard_structors(const Sharing *sharing) {
  Structors constructors = structors_take(sharing->module, CONSTRUCTORS);
  Structors destructors = structors_take(sharing->module, DESTRUCTORS);
  enclose_hooks(&constructors);
  enclose_hooks(&destructors);
  FOR_EACH (constructor, &constructors)
    if (needs_guard(constructor))
      constructor->function = add_stepper(
          sharing, add_counter(sharing, "runs", constructor->function), 1, constructor->function);
  FOR_EACH (destructor, &destructors) {
    if (!needs_guard(destructor))
      continue;
    LLVMValueRef users = add_counter(sharing, "users", destructor->function);
    vector_push(&constructors, (Structor){destructor->priority,
                                          add_stepper(sharing, users, 1, NULL), destructor->key});
    destructor->function = add_stepper(sharing, users, -1, destructor->function);
  }
  structors_append(sharing->module, CONSTRUCTORS, constructors.items, constructors.count);
  structors_append(sharing->module, DESTRUCTORS, destructors.items, destructors.count);
  vector_finish(&constructors);
  vector_finish(&destructors);
}

void share_runtime(LLVMModuleRef runtime, const Target *target, uint64_t fingerprint) {
  Sharing sharing = {runtime, target, LLVMCreateBuilderInContext(LLVMGetModuleContext(runtime)),
                     fingerprint};
  guard_structors(&sharing);
  share_variables(&sharing);
  share_functions(&sharing);
  LLVMDisposeBuilder(sharing.builder);
}
