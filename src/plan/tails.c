#include "plan/tails.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/compat.h"
#include "ir/instructions.h"
#include "ir/types.h"
#include "plan/marks.h"
#include "plan/objects.h"
#include "plan/select.h"

// These keep the work linear. Hooks make a tail many times as long as it was.
enum { MOST_PLAIN_STEPS = 64, MOST_STEPS = 64 * MOST_PLAIN_STEPS, LONGEST_CHAIN = 32 };

LLVMValueRef tail_resolve(const Tail *tail, LLVMValueRef value) {
  LLVMValueRef resolved = map_get(&tail->values, value);
  return resolved ? resolved : value;
}

static LLVMValueRef local_at(LLVMValueRef address) {
  while (pointer_parent(address))
    address = pointer_parent(address);
  return LLVMIsAAllocaInst(address);
}

LLVMValueRef tail_step_variable(LLVMValueRef step) {
  if (LLVMIsALoadInst(step))
    return local_at(LLVMGetOperand(step, 0));
  return LLVMIsAStoreInst(step) ? local_at(LLVMGetOperand(step, 1)) : NULL;
}

// Null unless the terminator is a jump whose way is known.
static LLVMBasicBlockRef destination_of(const Tail *tail, LLVMValueRef terminator) {
  if (!instruction_is_choice(terminator))
    return LLVMIsABranchInst(terminator) ? LLVMGetSuccessor(terminator, 0) : NULL;
  LLVMValueRef chosen = LLVMIsAConstantInt(tail_resolve(tail, LLVMGetOperand(terminator, 0)));
  if (!chosen || LLVMIsABranchInst(terminator))
    return chosen ? LLVMGetSuccessor(terminator, LLVMIsNull(chosen)) : NULL;
  for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); i++)
    if (ir_case_value(terminator, i) == chosen)
      return LLVMGetSuccessor(terminator, i);
  return LLVMGetSuccessor(terminator, 0);
}

// Returns the first instruction after the PHIs.
static LLVMValueRef enter(Tail *tail, LLVMBasicBlockRef from, LLVMBasicBlockRef block) {
  LLVMValueRef phi = LLVMGetFirstInstruction(block);
  for (; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from)
      i++;
    map_put(&tail->values, phi, tail_resolve(tail, LLVMGetIncomingValue(phi, i)));
  }
  return phi;
}

// Clang leaves a scope by storing where to go on, and then switching on that.
static void take_step(Tail *tail, LLVMValueRef step, Map *constants) {
  LLVMValueRef variable = tail_step_variable(step);
  LLVMValueRef known = variable ? map_get(constants, variable) : NULL;
  if (known && LLVMIsALoadInst(step) && LLVMGetOperand(step, 0) == variable &&
      LLVMTypeOf(known) == LLVMTypeOf(step)) {
    map_put(&tail->values, step, known);
    return;
  }
  if (variable && LLVMIsAStoreInst(step))
    map_put(constants, variable,
            LLVMGetOperand(step, 1) == variable ? LLVMIsAConstantInt(LLVMGetOperand(step, 0))
                                                : NULL);
  // A hook may change what it is given the address of.
  for (unsigned i = 0; instruction_is_call(step) && i < LLVMGetNumArgOperands(step); i++)
    if (map_get(constants, LLVMGetOperand(step, i)))
      map_put(constants, LLVMGetOperand(step, i), NULL);
  vector_push(&tail->steps, step);
}

typedef bool StepTest(LLVMValueRef call, LLVMValueRef step);

static bool follow(LLVMValueRef call, Tail *tail, size_t most_steps, StepTest *may_pass) {
  Map constants = {0}, entered = {0};
  map_put(&entered, LLVMGetInstructionParent(call), call);
  LLVMValueRef next = LLVMGetNextInstruction(call);
  for (size_t i = 0; next && !LLVMIsAReturnInst(next); i++) {
    bool is_jump = LLVMIsATerminatorInst(next);
    if (i == most_steps || (!is_jump && may_pass && !may_pass(call, next))) {
      next = NULL;
    } else if (is_jump) {
      LLVMBasicBlockRef block = destination_of(tail, next);
      // A value has only one place in the tail, so no block may come twice.
      bool is_new = block && !map_get(&entered, block);
      if (is_new)
        map_put(&entered, block, block);
      next = is_new ? enter(tail, LLVMGetInstructionParent(next), block) : NULL;
    } else {
      take_step(tail, next, &constants);
      next = LLVMGetNextInstruction(next);
    }
  }
  map_finish(&constants);
  map_finish(&entered);
  if (next)
    vector_push(&tail->steps, next);
  return next;
}

bool tail_follow(LLVMValueRef call, Tail *tail) {
  return follow(call, tail, MOST_STEPS, NULL);
}

void tail_finish(Tail *tail) {
  vector_finish(&tail->steps);
  map_finish(&tail->values);
}

static bool is_recursion(LLVMValueRef call) {
  return LLVMGetCalledValue(call) == ir_function_of(call);
}

// Whether the optimiser can be left with nothing of the step. It turns a recursion into a loop even
// if that adds to the result, or the like.
static bool may_vanish(LLVMValueRef call, LLVMValueRef step) {
  switch (LLVMGetInstructionOpcode(step)) {
  case LLVMLoad:
  case LLVMStore:
    return (tail_step_variable(step) && !LLVMGetVolatile(step)) || postponed_space_of(step);
  case LLVMCall:
    return string_starts_with(called_intrinsic(step), "llvm.lifetime.end") ||
           string_starts_with(called_intrinsic(step), "llvm.expect.");
  case LLVMGetElementPtr:
  case LLVMExtractValue:
  case LLVMInsertValue:
    return true;
  case LLVMAdd:
  case LLVMSub:
  case LLVMMul:
  case LLVMAnd:
  case LLVMOr:
  case LLVMXor:
    return is_recursion(call);
  default:
    return LLVMIsACastInst(step);
  }
}

static bool is_only_accessed(LLVMValueRef address) {
  FOR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_access = LLVMIsALoadInst(user) || is_lifetime_marker(user) ||
                     string_starts_with(called_intrinsic(user), "llvm.mem") ||
                     (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address);
    if (!is_access && !(LLVMIsAGetElementPtrInst(user) && is_only_accessed(user)))
      return false;
  }
  return true;
}

// Holds the locals, and the parameters that are passed in memory, whose address may have got out.
static Map find_shared_locals(LLVMValueRef function) {
  Map shared = {0};
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (attribute_is_set(function, ON_PARAMETER(i), "byval") &&
        !is_only_accessed(LLVMGetParam(function, i)))
      map_put(&shared, LLVMGetParam(function, i), function);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMIsAAllocaInst(instruction) && !is_only_accessed(instruction))
        map_put(&shared, instruction, function);
  return shared;
}

// Whether the function returns what the call does, and touches no local that the callee can reach.
static bool only_passes_result_on(LLVMValueRef call, const Tail *tail, const Map *shared) {
  Map holds_result = {0};
  map_put(&holds_result, call, call);
  bool does_more = false;
  FOR_EACH (step, &tail->steps) {
    LLVMValueRef variable = tail_step_variable(*step);
    does_more |= variable && map_get(shared, variable);
    bool has_result = variable && map_get(&holds_result, variable);
    for (unsigned i = 0; i < ir_operand_count(*step); i++)
      has_result |= !LLVMIsAAllocaInst(LLVMGetOperand(*step, i)) &&
                    map_get(&holds_result, tail_resolve(tail, LLVMGetOperand(*step, i)));
    does_more |= has_result && (LLVMIsAGetElementPtrInst(*step) || postponed_space_of(*step));
    if (has_result && !does_more)
      map_put(&holds_result, LLVMIsAStoreInst(*step) ? variable : *step, call);
  }
  LLVMValueRef exit = *vector_last(&tail->steps);
  bool returns_result = !ir_operand_count(exit) || map_get(&holds_result, exit);
  map_finish(&holds_result);
  return !does_more && (returns_result || is_recursion(call));
}

static bool may_jump(LLVMValueRef call, bool is_optimised_next) {
  LLVMTailCallKind kind = LLVMGetTailCallKind(call);
  if ((kind != LLVMTailCallKindTail && (kind != LLVMTailCallKindNone || !is_optimised_next)) ||
      *called_intrinsic(call) || LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ||
      LLVMGetNumOperandBundles(call) || call_must_precede_return(call))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (local_at(LLVMGetOperand(call, i)) && !attribute_is_set(call, ON_PARAMETER(i), "byval"))
      return false;
  return true;
}

static bool may_end_in_jump(LLVMValueRef function) {
  const char *is_disabled = attribute_string(function, "disable-tail-calls");
  return !attribute_is_set(function, ON_FUNCTION, "optnone") &&
         !function_is_unsplit_coroutine(function) &&
         !(is_disabled && string_equals(is_disabled, "true"));
}

static bool has_guaranteed_jump(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    if (call_must_precede_return(cfg_last_insertion_point(block)))
      return true;
  return false;
}

static TailCalls find_in_function(LLVMValueRef function, bool is_optimised_next) {
  TailCalls found = {.chain = has_guaranteed_jump(function) ? CHAIN_MAY_GO_ON : CHAIN_UNKNOWN};
  if (!may_end_in_jump(function))
    return found;
  Map shared = find_shared_locals(function);
  found.may_share_frame = shared.count;
  found.needs_help =
      is_optimised_next &&
      type_is(LLVMGetReturnType(LLVMGlobalGetValueType(function)), LLVMStructTypeKind);
  bool calls_setjmp = false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (call, block) {
      calls_setjmp |=
          instruction_is_call(call) && attribute_is_set(call, ON_FUNCTION, "returns_twice");
      Tail tail = {0};
      if (LLVMIsACallInst(call) && may_jump(call, is_optimised_next) &&
          follow(call, &tail, MOST_PLAIN_STEPS, may_vanish) &&
          only_passes_result_on(call, &tail, &shared)) {
        vector_push(&found.calls, call);
        FOR_EACH (step, &tail.steps)
          found.needs_help |= postponed_space_of(*step) != 0;
      }
      tail_finish(&tail);
    }
  if (calls_setjmp)
    vector_finish(&found.calls);
  map_finish(&shared);
  return found;
}

static TailChain chain_of(Tails *tails, LLVMValueRef call, int length) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  if (!callee)
    return CHAIN_REACHES_POINTER;
  if (length == LONGEST_CHAIN)
    return CHAIN_MAY_GO_ON;
  if (LLVMIsDeclaration(callee))
    return CHAIN_LEAVES_MODULE;
  TailCalls *own = map_get(&tails->by_function, callee);
  if (!own || own->chain)
    return own ? own->chain : CHAIN_ENDS;
  // A cycle that comes back here finds this answer.
  own->chain = CHAIN_MAY_GO_ON;
  TailChain worst = CHAIN_ENDS;
  FOR_EACH (next, &own->calls) {
    TailChain chain = chain_of(tails, *next, length + 1);
    worst = chain > worst ? chain : worst;
  }
  return own->chain = worst;
}

Tails tails_find(LLVMModuleRef module, bool is_optimised_next) {
  Tails tails = {0};
  FOR_EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function))
      continue;
    TailCalls found = find_in_function(function, is_optimised_next);
    if (!found.calls.count && !found.chain)
      continue;
    vector_push(&tails.all, allocate(1, sizeof found));
    **vector_last(&tails.all) = found;
    map_put(&tails.by_function, function, *vector_last(&tails.all));
  }
  FOR_EACH (each, &tails.all)
    FOR_EACH (call, &(*each)->calls)
      map_put(&tails.chains, *call, map_number(chain_of(&tails, *call, 0)));
  return tails;
}

void tails_finish(Tails *tails) {
  FOR_EACH (each, &tails->all) {
    vector_finish(&(*each)->calls);
    free(*each);
  }
  vector_finish(&tails->all);
  map_finish(&tails->by_function);
  map_finish(&tails->chains);
}
