#include "count/effects.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "plan/graph.h"

// Before optimisation, the declarations of these do not say yet that they return.
#define RETURNING_LIBRARY_FUNCTIONS                                                                \
  "memcpy memmove memset memcmp memchr bcmp strlen strcmp strncmp strchr strrchr strcpy strncpy "  \
  "strspn strcspn strstr "                                                                         \
  "malloc calloc realloc free sqrt sqrtf pow powf exp expf log logf sin sinf cos cosf"

void effects_note_promises(Effects *effects, LLVMModuleRef module) {
  FOR_EACH_FUNCTION (function, module)
    if (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
        attribute_is_set(function, ON_FUNCTION, "nounwind") &&
        (attribute_is_set(function, ON_FUNCTION, "willreturn") ||
         string_is_one_of(ir_name(function), RETURNING_LIBRARY_FUNCTIONS)))
      string_map_put(&effects->returning, ir_name(function), effects);
}

static Effect known_effect(const Effects *effects, LLVMValueRef function) {
  return (Effect)(uintptr_t)map_get(&effects->effects, function);
}

static Effect effect_of_intrinsic(const char *name) {
  static const char *const leaving[] = {"llvm.coro.suspend",
                                        "llvm.coro.await.",
                                        "llvm.coro.resume",
                                        "llvm.coro.destroy",
                                        "llvm.coro.end",
                                        "llvm.eh.sjlj.",
                                        "llvm.experimental.gc.statepoint",
                                        "llvm.experimental.deoptimize",
                                        "llvm.experimental.guard",
                                        "llvm.experimental.patchpoint",
                                        "llvm.debugtrap",
                                        "llvm.amdgcn.endpgm",
                                        "llvm.amdgcn.kill",
                                        "llvm.nvvm.exit"};
  FOR_EACH_IN_ARRAY (prefix, leaving)
    if (string_starts_with(name, *prefix))
      return EFFECT_UNKNOWN;
  return string_starts_with(name, "llvm.mem") ? EFFECT_RETURNS : EFFECT_NONE;
}

// A system call, a trap or a switch of stacks has side effects, and is more than a barrier.
static Effect effect_of_assembly(LLVMValueRef assembly) {
  size_t length;
  LLVMGetInlineAsmAsmString(assembly, &length);
  return length && LLVMGetInlineAsmHasSideEffects(assembly) ? EFFECT_UNKNOWN : EFFECT_NONE;
}

Effect effect_of(const Effects *effects, LLVMValueRef instruction) {
  if (!instruction_is_call(instruction) && !LLVMIsACallBrInst(instruction))
    return EFFECT_NONE;
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  if (LLVMIsAInlineAsm(callee))
    return effect_of_assembly(callee);
  if (!LLVMIsAFunction(callee))
    return EFFECT_UNKNOWN;
  if (map_get(effects->counts, instruction))
    return EFFECT_NONE;
  return LLVMGetIntrinsicID(callee) ? effect_of_intrinsic(ir_name(callee))
                                    : known_effect(effects, callee);
}

bool effects_is_last_call(const Effects *effects, LLVMValueRef call) {
  // Looking no further keeps this linear.
  enum { MOST_STEPS = 64 };
  LLVMValueRef next = LLVMGetNextInstruction(call);
  for (int i = 0; next && i < MOST_STEPS; i++) {
    if (LLVMIsAReturnInst(next) || LLVMIsAUnreachableInst(next))
      return true;
    if (map_get(effects->counts, next) || (instruction_is_call(next) && !call_is_marker(next)))
      return false;
    next = LLVMIsABranchInst(next) && !LLVMIsConditional(next)
               ? LLVMGetFirstInstruction(LLVMGetSuccessor(next, 0))
               : LLVMGetNextInstruction(next);
  }
  return false;
}

// Whether a call reaches this very body.
static bool is_exact(const Effects *effects, LLVMValueRef function) {
  return global_is_local(function) ||
         (LLVMGetLinkage(function) == LLVMExternalLinkage &&
          (!effects->is_preemptible || LLVMGetVisibility(function) != LLVMDefaultVisibility));
}

static bool has_endless_loop(LLVMValueRef function) {
  Graph graph = graph_of(function);
  bool *can_leave = graph_find_ways_out(&graph, NULL);
  bool found = memchr(can_leave, false, graph.count);
  free(can_leave);
  graph_finish(&graph);
  return found;
}

// What a function does by itself, if all that it calls returns.
static Effect own_effect(const Effects *effects, LLVMValueRef function) {
  const char *name = ir_name(function);
  if (string_starts_with(name, CORE_PREFIX))
    return string_ends_with(name, "_ending") ? EFFECT_UNKNOWN : EFFECT_RETURNS;
  if (LLVMIsDeclaration(function))
    return string_map_get(&effects->returning, name) ? EFFECT_RETURNS : EFFECT_UNKNOWN;
  // Another module's copy does the same, but for that module's counters.
  bool is_alike = LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage ||
                  LLVMGetLinkage(function) == LLVMWeakODRLinkage ||
                  LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage;
  if ((!is_exact(effects, function) && !is_alike) ||
      attribute_is_set(function, ON_FUNCTION, "naked") ||
      attribute_is_set(function, ON_FUNCTION, "noreturn") || has_endless_loop(function))
    return EFFECT_UNKNOWN;
  return EFFECT_RETURNS;
}

// What a function does by making this call.
static Effect passed_on(const Effects *effects, LLVMValueRef call) {
  Effect effect = effect_of(effects, call);
  if (LLVMIsAResumeInst(call) || LLVMIsAUnreachableInst(call))
    effect = EFFECT_BINDS;
  if (effect <= EFFECT_RETURNS)
    return EFFECT_RETURNS;
  LLVMValueRef caller = ir_function_of(call);
  if (!is_exact(effects, caller))
    return EFFECT_UNKNOWN;
  bool never_returns =
      LLVMGetNextInstruction(call) && LLVMIsAUnreachableInst(LLVMGetNextInstruction(call));
  bool binds = map_get(effects->counting_functions, caller) && !effects_is_last_call(effects, call);
  return effect == EFFECT_BINDS || binds || never_returns ? EFFECT_BINDS : EFFECT_UNKNOWN;
}

static void raise_effect(Effects *effects, LLVMValueRef function, Effect effect, Values *raised) {
  if (effect <= known_effect(effects, function))
    return;
  map_put(&effects->effects, function, map_number(effect));
  vector_push(raised, function);
}

static LLVMValueRef defined_callee(LLVMValueRef instruction) {
  LLVMValueRef callee =
      instruction_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

// A fault deep in a recursion leaves any number of calls open, so what follows such a call is not
// derived from what precedes it. Functions are struck out once all that they call have been, and
// those that are left can reach a recursion.
static void raise_recursions(Effects *effects, LLVMModuleRef module, Values *raised) {
  Map calls_left = {0};
  Values struck = {0};
  FOR_EACH_FUNCTION (function, module) {
    uint64_t count = 0;
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        count += defined_callee(instruction) != NULL;
    map_put(&calls_left, function, map_number(count));
    if (!count && !LLVMIsDeclaration(function))
      vector_push(&struck, function);
  }
  while (struck.count) {
    LLVMValueRef callee = struck.items[--struck.count];
    FOR_EACH_USE (use, callee) {
      if (!use_is_callee(use))
        continue;
      LLVMValueRef caller = ir_function_of(LLVMGetUser(use));
      uint64_t count = (uintptr_t)map_get(&calls_left, caller) - 1;
      map_put(&calls_left, caller, map_number(count));
      if (!count)
        vector_push(&struck, caller);
    }
  }
  FOR_EACH_FUNCTION (function, module)
    if (map_get(&calls_left, function))
      raise_effect(effects, function, is_exact(effects, function) ? EFFECT_BINDS : EFFECT_UNKNOWN,
                   raised);
  vector_finish(&struck);
  map_finish(&calls_left);
}

// Effects only ever rise, so each call is looked at a few times at most.
void effects_analyse(Effects *effects, LLVMModuleRef module) {
  Values raised = {0};
  map_finish(&effects->effects);
  FOR_EACH_FUNCTION (function, module)
    raise_effect(effects, function, own_effect(effects, function), &raised);
  raise_recursions(effects, module, &raised);
  raised.count = 0;
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (!LLVMIsAUnreachableInst(instruction) || LLVMGetPreviousInstruction(instruction))
          raise_effect(effects, function, passed_on(effects, instruction), &raised);
  while (raised.count) {
    LLVMValueRef callee = raised.items[--raised.count];
    FOR_EACH_USE (use, callee)
      if (instruction_is_call(LLVMGetUser(use)))
        raise_effect(effects, ir_function_of(LLVMGetUser(use)),
                     passed_on(effects, LLVMGetUser(use)), &raised);
  }
  vector_finish(&raised);
}

bool effects_is_called_bound(const Effects *effects, LLVMValueRef function) {
  if (!global_is_local(function))
    return false;
  FOR_EACH_USE (use, function)
    if (!use_is_callee(use) ||
        !map_get(effects->counting_functions, ir_function_of(LLVMGetUser(use))))
      return false;
  return true;
}

void effects_finish(Effects *effects) {
  string_map_finish(&effects->returning);
  map_finish(&effects->effects);
}
