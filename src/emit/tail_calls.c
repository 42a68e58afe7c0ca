#include "emit/tail_calls.h"

#include "abi/kit.h"
#include "emit/tail_depth.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"

#include <instrumentor/runtime.h>
#include <string.h>

typedef struct {
  Emitter *emitter;
  const TailCalls *own;
  Values *originals;
  Map is_original;
  // Holds the calls whose post hook must see what they have done.
  Map watched;
  // Some hook is told when the function's locals go.
  bool are_locals_watched;
  bool keeps_callers;
} Restorer;

static bool watches_outcome(Plan *plan, const Run *run, LLVMValueRef call) {
  const Signature *signature = &run->signatures[HOOK_CALL][PHASE_POST][FORM_DIRECT];
  FOR_EACH (parameter, signature)
    if (parameter->type == ABI_PACK || parameter->type == ABI_TAG_SLOT)
      return true;
  // Any function of another module counts as a library's, and may go on with the chain.
  int category = libraries_categorize(&plan->libraries, call);
  return !run->config->only_counts && category != INSTRUMENTOR_CATEGORY_NONE &&
         category != INSTRUMENTOR_CATEGORY_LIBRARY;
}

bool tail_callers_are_kept(const Plan *plan, size_t function_index) {
  FOR_EACH (run, &plan->runs)
    if (run->config->keeps_tail_callers && !run->passed_over &&
        !run->functions.items[function_index].passed_over)
      return true;
  return false;
}

static void note_runs(Restorer *restorer) {
  Plan *plan = restorer->emitter->plan;
  restorer->keeps_callers =
      plan->runs.count && tail_callers_are_kept(plan, restorer->emitter->body.index);
  FOR_EACH (run, &plan->runs) {
    Range range = run->functions.items[restorer->emitter->body.index].events;
    for (size_t i = range.first; i < range.first + range.count; i++) {
      const Event *event = &run->events.items[i];
      restorer->are_locals_watched |=
          event->hook == HOOK_ALLOCA || event->hook == HOOK_LIFETIME_END;
      if (event->hook == HOOK_CALL && event_has_phase(event, PHASE_POST) &&
          watches_outcome(plan, run, event->subject))
        map_put(&restorer->watched, event->subject, event->subject);
    }
  }
}

// What a tail comes to, with its hooks.
typedef struct {
  Tail tail;
  // Holds the steps that must stay after the call, and the locals that those touch.
  Map after_call;
  // It has code of ours; some of which does more than count; or needs the call to have returned.
  bool has_hooks, has_ordered_hooks, needs_result;
  // It has code of later lines than the call's, besides the return.
  bool has_statements;
} Reordering;

static bool does_more_than_count(const Emitter *emitter, LLVMValueRef ours) {
  if (LLVMIsACallInst(ours) && !*called_intrinsic(ours))
    return !map_get(&emitter->counting_hooks, LLVMGetCalledValue(ours));
  return LLVMIsAStoreInst(ours) && !tail_step_variable(ours);
}

static bool must_follow_call(const Reordering *order, LLVMValueRef step, bool is_ours) {
  LLVMValueRef variable = tail_step_variable(step);
  bool must = LLVMIsAReturnInst(step) || (!is_ours && is_lifetime_marker(step)) ||
              (variable && map_get(&order->after_call, variable));
  for (unsigned i = 0; i < ir_operand_count(step); i++) {
    LLVMValueRef operand = tail_resolve(&order->tail, LLVMGetOperand(step, i));
    must |= !LLVMIsAAllocaInst(operand) && map_get(&order->after_call, operand);
  }
  return must;
}

static void sort_steps(const Restorer *restorer, LLVMValueRef call, Reordering *order) {
  map_put(&order->after_call, call, call);
  FOR_EACH (step, &order->tail.steps) {
    LLVMValueRef variable = tail_step_variable(*step);
    bool is_ours = !map_get(&restorer->is_original, *step) || postponed_space_of(*step),
         follows = must_follow_call(order, *step, is_ours), is_store = LLVMIsAStoreInst(*step);
    if (follows)
      map_put(&order->after_call, *step, call);
    if (follows && variable)
      map_put(&order->after_call, variable, call);
    order->has_hooks |= is_ours;
    order->has_ordered_hooks |= is_ours && does_more_than_count(restorer->emitter, *step);
    // The result may also pass through memory that a hook has put in the place of a local.
    order->needs_result |= follows && (is_ours || (is_store && !variable));
    order->has_statements |=
        !is_ours && is_store && LLVMGetDebugLocLine(*step) > LLVMGetDebugLocLine(call);
  }
}

static void build_copy(const Restorer *restorer, const Tail *tail, LLVMValueRef step, Map *copies) {
  LLVMValueRef copy = LLVMInstructionClone(step);
  for (unsigned i = 0; i < ir_operand_count(copy); i++) {
    LLVMValueRef operand = tail_resolve(tail, LLVMGetOperand(copy, i)),
                 copied = map_get(copies, operand);
    LLVMSetOperand(copy, i, copied ? copied : operand);
  }
  LLVMSetCurrentDebugLocation2(restorer->emitter->builder, LLVMInstructionGetDebugLoc(step));
  LLVMInsertIntoBuilder(restorer->emitter->builder, copy);
  map_put(copies, step, copy);
  if (map_get(&restorer->is_original, step))
    vector_push(restorer->originals, copy);
}

static bool puts_member_back(LLVMValueRef insertion, LLVMValueRef whole) {
  LLVMValueRef member = LLVMIsAExtractValueInst(LLVMGetOperand(insertion, 1));
  return member && LLVMGetOperand(member, 0) == whole &&
         LLVMGetNumIndices(member) == LLVMGetNumIndices(insertion) &&
         !memcmp(LLVMGetIndices(member), LLVMGetIndices(insertion),
                 LLVMGetNumIndices(member) * sizeof(unsigned));
}

// A struct is returned by taking the jump's result apart and building it again. If the optimiser
// finds one member to be constant, it returns the whole result with that member overwritten. The
// call is then not last, and -flto can no longer make it so by dropping the member.
static void simplify_returned_struct(LLVMValueRef exit, LLVMValueRef jump) {
  LLVMValueRef first = NULL, value = ir_operand_count(exit) ? LLVMGetOperand(exit, 0) : NULL;
  bool is_unchanged = true;
  for (; LLVMIsAInsertValueInst(value) &&
         LLVMGetInstructionParent(value) == LLVMGetInstructionParent(exit);
       value = LLVMGetOperand(value, 0)) {
    is_unchanged &= LLVMIsUndef(LLVMGetOperand(value, 1)) || puts_member_back(value, jump);
    first = value;
  }
  if (!first || (!LLVMIsUndef(value) && (value != jump || !is_unchanged)))
    return;
  if (is_unchanged && LLVMTypeOf(jump) == LLVMTypeOf(value))
    LLVMSetOperand(exit, 0, jump);
  else // The optimiser could put the jump's result in the place of an undefined struct.
    LLVMSetOperand(first, 0, LLVMConstNull(LLVMTypeOf(value)));
}

// At the builder's position, which is the end of an open block.
static LLVMValueRef build_jump(const Restorer *restorer, LLVMValueRef call,
                               const Reordering *order) {
  Map copies = {0};
  FOR_EACH (step, &order->tail.steps)
    if (!map_get(&order->after_call, *step))
      build_copy(restorer, &order->tail, *step, &copies);
  LLVMValueRef jump = call_build_again(restorer->emitter->builder, call, NULL, NULL);
  map_put(&copies, call, jump);
  vector_push(restorer->originals, jump);
  // Hooks get the addresses of locals, and the optimiser would then no longer find this out.
  if (!restorer->own->may_share_frame)
    LLVMSetTailCallKind(jump, LLVMTailCallKindTail);
  map_put(&restorer->emitter->body.jumps, jump, jump);
  FOR_EACH (step, &order->tail.steps)
    if (map_get(&order->after_call, *step))
      build_copy(restorer, &order->tail, *step, &copies);
  simplify_returned_struct(map_get(&copies, *vector_last(&order->tail.steps)), jump);
  map_finish(&copies);
  return jump;
}

// Hooks that only count can move without anyone noticing, unless the callee never returns. Then the
// function's return has been counted too soon, but none of its statements may be.
static bool must_keep_order(const Reordering *order) {
  return order->has_ordered_hooks || (order->has_hooks && order->has_statements);
}

static bool is_worth_a_jump(const Restorer *restorer, LLVMValueRef call, const Reordering *order,
                            bool chain_ends) {
  if (order->needs_result)
    return false;
  bool is_known_jump = LLVMGetTailCallKind(call) == LLVMTailCallKindTail;
  if (must_keep_order(order))
    return !chain_ends && tail_depth_is_available(restorer->emitter) &&
           (is_known_jump || !restorer->own->may_share_frame || !restorer->are_locals_watched);
  // A call that may yet be inlined is better counted as it is, if the stack is safe.
  if (chain_ends && !is_known_jump && !attribute_is_set(call, ON_FUNCTION, "noinline"))
    return false;
  // Even with no hooks, a tool looks its counters up again before the next branch.
  bool returns_at_once =
      LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call)));
  return order->has_hooks || (!returns_at_once && (plan_has_tools(restorer->emitter->plan) ||
                                                   restorer->own->needs_help));
}

// The first jump of the module tells the core, so that the report can say what its paths lack.
static void tell_of_jump(Emitter *emitter, LLVMValueRef jump) {
  LLVMBuilderRef builder = emitter->builder;
  if (!emitter->has_jumped)
    emitter->has_jumped = variable_add_private(emitter->module, LLVMConstNull(emitter->i8), false);
  LLVMValueRef entry = function_declare(
      emitter->module, CORE_PREFIX "note_jump",
      LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), &emitter->pointer, 1, false));
  LLVMSetFunctionCallConv(entry, target_cold_convention(emitter->target));
  emitter_go_before(emitter, jump);
  LLVMValueRef flag = LLVMBuildLoad2(builder, emitter->i8, emitter->has_jumped, "");
  emitter_branch_aside(emitter, jump, LLVMBuildIsNull(builder, flag, ""), false);
  mark_access(emitter->ours, flag);
  mark_instruction(emitter->ours, emit_function_call(emitter, entry, &emitter->has_jumped, 1));
  mark_instruction(emitter->ours, LLVMBuildBr(builder, LLVMGetInstructionParent(jump)));
}

// Each order of an interpreter's handlers would be a path of its own. A streak is known by the
// callee's address, which an available_externally function may not have.
static bool needs_short_streak(LLVMValueRef call, TailChain chain) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  return chain >= CHAIN_REACHES_POINTER && (!callee || global_is_defined_here(callee));
}

static void restore(const Restorer *restorer, LLVMValueRef call, TailChain chain) {
  if (restorer->keeps_callers && chain == CHAIN_ENDS) {
    LLVMSetTailCallKind(call, LLVMTailCallKindNoTail);
    return;
  }
  Reordering order = {0};
  if (tail_follow(call, &order.tail)) {
    sort_steps(restorer, call, &order);
    bool only_keeps_caller = restorer->keeps_callers && !must_keep_order(&order);
    // To keep the caller on the stack, the call is treated as if an ordered hook followed it.
    order.has_ordered_hooks |= restorer->keeps_callers;
    if (is_worth_a_jump(restorer, call, &order, chain == CHAIN_ENDS)) {
      if (must_keep_order(&order))
        tail_depth_guard(restorer->emitter, call,
                         only_keeps_caller && needs_short_streak(call, chain));
      else // What is split off has no way in, and the compiler drops it.
        cfg_split_before(restorer->emitter->builder, call);
      LLVMValueRef jump = build_jump(restorer, call, &order);
      if (restorer->keeps_callers)
        tell_of_jump(restorer->emitter, jump);
    }
  }
  tail_finish(&order.tail);
  map_finish(&order.after_call);
}

void tail_calls_restore(Emitter *emitter, const Tails *tails, Values *originals) {
  Restorer restorer = {emitter, map_get(&tails->by_function, emitter->body.function),
                       .originals = originals};
  if (!restorer.own)
    return;
  FOR_EACH (instruction, originals)
    map_put(&restorer.is_original, *instruction, *instruction);
  note_runs(&restorer);
  FOR_EACH (instruction, originals)
    if (restorer.keeps_callers && call_must_precede_return(*instruction))
      tell_of_jump(emitter, *instruction);
  FOR_EACH (call, &restorer.own->calls)
    if (!map_get(&restorer.watched, *call))
      restore(&restorer, *call, (TailChain)(uintptr_t)map_get(&tails->chains, *call));
  map_finish(&restorer.is_original);
  map_finish(&restorer.watched);
}
