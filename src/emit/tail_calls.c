#include "emit/tail_calls.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"

enum { MOST_CALLS_IN_A_ROW = 16 };

typedef struct {
  Emitter *emitter;
  const TailCalls *own;
  Values *originals;
  Map is_original;
  // Holds the calls whose post hook must see what they have done.
  Map watched;
  // Some hook is told when the function's locals go.
  bool are_locals_watched;
  bool has_tools, is_fragile;
  // How many tail calls in a row have led to this call of the function. Null until it is needed.
  LLVMValueRef calls_in_a_row;
} Restorer;

static bool watches_outcome(Plan *plan, const Run *run, LLVMValueRef call) {
  const Signature *signature = &run->signatures[HOOK_CALL][PHASE_POST][FORM_DIRECT];
  FOR_EACH (parameter, signature)
    if (parameter->type == ABI_PACK || parameter->type == ABI_TAG_SLOT)
      return true;
  return !run->config->only_counts && libraries_categorize(&plan->libraries, call);
}

static void note_runs(Restorer *restorer) {
  Plan *plan = restorer->emitter->plan;
  FOR_EACH (run, &plan->runs) {
    restorer->has_tools |= run->config->has_kit_word;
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
  // Holds the steps that must stay after the call, and the locals that those write.
  Map late;
  bool has_hooks, only_counts, needs_result;
} Reordering;

static bool only_counts(const Emitter *emitter, LLVMValueRef ours) {
  if (LLVMIsACallInst(ours) && !*called_intrinsic(ours))
    return map_get(&emitter->counting_hooks, LLVMGetCalledValue(ours));
  return !LLVMIsAStoreInst(ours) || tail_step_variable(ours);
}

static void sort_steps(const Restorer *restorer, LLVMValueRef call, Reordering *order) {
  map_put(&order->late, call, call);
  FOR_EACH (step, &order->tail.steps) {
    LLVMValueRef variable = tail_step_variable(*step);
    bool is_ours = !map_get(&restorer->is_original, *step);
    bool is_late = LLVMIsAReturnInst(*step) || (!is_ours && is_lifetime_marker(*step)) ||
                   (variable && map_get(&order->late, variable));
    for (unsigned i = 0; i < ir_operand_count(*step); i++) {
      LLVMValueRef operand = tail_resolve(&order->tail, LLVMGetOperand(*step, i));
      is_late |= !LLVMIsAAllocaInst(operand) && map_get(&order->late, operand);
    }
    if (is_late)
      map_put(&order->late, *step, call);
    if (is_late && variable)
      map_put(&order->late, variable, call);
    order->has_hooks |= is_ours;
    order->only_counts &= !is_ours || only_counts(restorer->emitter, *step);
    // The result may also pass through memory that a hook has put in the place of a local.
    order->needs_result |= is_late && (is_ours || (LLVMIsAStoreInst(*step) && !variable));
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

// At the builder's position, which is the end of an open block.
static void build_jump(const Restorer *restorer, LLVMValueRef call, const Reordering *order) {
  Map copies = {0};
  FOR_EACH (step, &order->tail.steps)
    if (!map_get(&order->late, *step))
      build_copy(restorer, &order->tail, *step, &copies);
  LLVMValueRef jump = call_build_again(restorer->emitter->builder, call, NULL, NULL);
  map_put(&copies, call, jump);
  vector_push(restorer->originals, jump);
  // Hooks get the addresses of locals, and the optimiser would then no longer find this out.
  if (!restorer->own->may_share_frame)
    LLVMSetTailCallKind(jump, LLVMTailCallKindTail);
  map_put(&restorer->emitter->body.jumps, jump, jump);
  FOR_EACH (step, &order->tail.steps)
    if (map_get(&order->late, *step))
      build_copy(restorer, &order->tail, *step, &copies);
  map_finish(&copies);
}

// Each module counts its own tail calls, which bounds a chain through several modules too.
static LLVMValueRef build_counter_address(Emitter *emitter) {
  if (!emitter->calls_in_a_row) {
    emitter->calls_in_a_row =
        variable_add_private(emitter->module, LLVMConstNull(emitter->i8), false);
    global_rename(emitter->target, emitter->calls_in_a_row, "%stail_calls", emitter->prefix);
    LLVMSetLinkage(emitter->calls_in_a_row, LLVMInternalLinkage);
    LLVMSetThreadLocal(emitter->calls_in_a_row, true);
  }
  LLVMValueRef address = build_intrinsic(emitter->builder, "llvm.threadlocal.address",
                                         emitter->pointer, &emitter->calls_in_a_row, 1);
  mark_instruction(emitter->ours, address);
  return address;
}

static void build_counter_store(Emitter *emitter, LLVMValueRef count) {
  mark_access(emitter->ours,
              LLVMBuildStore(emitter->builder, count, build_counter_address(emitter)));
}

// The function takes the count as it starts, so that its other calls start from 0.
static LLVMValueRef calls_in_a_row(Restorer *restorer) {
  Emitter *emitter = restorer->emitter;
  if (!restorer->calls_in_a_row) {
    emitter_go_to_entry(emitter);
    restorer->calls_in_a_row =
        LLVMBuildLoad2(emitter->builder, emitter->i8, build_counter_address(emitter), "");
    mark_access(emitter->ours, restorer->calls_in_a_row);
    build_counter_store(emitter, LLVMConstNull(emitter->i8));
  }
  return restorer->calls_in_a_row;
}

// Leaves the builder in a new block, which is taken in place of the call once the row is long.
static void branch_on_row(Restorer *restorer, LLVMValueRef call) {
  Emitter *emitter = restorer->emitter;
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef count = calls_in_a_row(restorer),
               most = LLVMConstInt(emitter->i8, MOST_CALLS_IN_A_ROW, false);
  emitter_go_before(emitter, call);
  LLVMValueRef is_short = LLVMBuildICmp(builder, LLVMIntULT, count, most, "");
  build_counter_store(
      emitter, LLVMBuildAdd(builder, count, LLVMBuildZExt(builder, is_short, emitter->i8, ""), ""));
  emitter_mark_emitted(emitter);
  emitter_go_after(emitter, call);
  build_counter_store(emitter, LLVMConstNull(emitter->i8));

  LLVMBasicBlockRef kept = cfg_split_before(builder, call),
                    jump = LLVMInsertBasicBlockInContext(emitter->context, kept, "");
  LLVMValueRef branch = LLVMBuildCondBr(builder, is_short, kept, jump);
  mark_instruction(emitter->ours, branch);
  LLVMPositionBuilderAtEnd(builder, jump);
}

// A kernel, or other code that stands alone, may have no thread-local storage.
static bool can_count_row(const Restorer *restorer) {
  LLVMValueRef function = restorer->emitter->body.function;
  return restorer->has_tools || (restorer->emitter->target->is_linux &&
                                 !attribute_is_set(function, ON_FUNCTION, "noredzone") &&
                                 !attribute_string(function, "no-builtins"));
}

static bool is_worth_a_jump(const Restorer *restorer, LLVMValueRef call, const Reordering *order,
                            bool chain_ends) {
  if (order->needs_result)
    return false;
  bool is_known_jump = LLVMGetTailCallKind(call) == LLVMTailCallKindTail;
  if (!order->only_counts)
    return !chain_ends && can_count_row(restorer) &&
           (is_known_jump || !restorer->own->may_share_frame || !restorer->are_locals_watched);
  // A call that may yet be inlined is better counted as it is, if the stack is safe.
  if (chain_ends && !is_known_jump && !attribute_is_set(call, ON_FUNCTION, "noinline"))
    return false;
  // A tool's counters are bound again at the end of a block, unless that returns.
  return order->has_hooks ||
         ((restorer->has_tools || restorer->is_fragile) &&
          !LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call))));
}

static void restore(Restorer *restorer, LLVMValueRef call, bool chain_ends) {
  Reordering order = {.only_counts = true};
  if (tail_follow(call, &order.tail)) {
    sort_steps(restorer, call, &order);
    if (is_worth_a_jump(restorer, call, &order, chain_ends)) {
      // What is split off then has no way in, and the compiler drops it.
      if (order.only_counts)
        cfg_split_before(restorer->emitter->builder, call);
      else
        branch_on_row(restorer, call);
      build_jump(restorer, call, &order);
    }
  }
  tail_finish(&order.tail);
  map_finish(&order.late);
}

bool tail_calls_are_fragile(const Tails *tails, LLVMValueRef function) {
  return tails->is_optimised_next && map_get(&tails->by_function, function) &&
         type_is(LLVMGetReturnType(LLVMGlobalGetValueType(function)), LLVMStructTypeKind);
}

void tail_calls_restore(Emitter *emitter, const Tails *tails, Values *originals) {
  Restorer restorer = {emitter, map_get(&tails->by_function, emitter->body.function),
                       .originals = originals,
                       .is_fragile = tail_calls_are_fragile(tails, emitter->body.function)};
  if (!restorer.own)
    return;
  FOR_EACH (instruction, originals)
    map_put(&restorer.is_original, *instruction, *instruction);
  note_runs(&restorer);
  FOR_EACH (call, &restorer.own->calls)
    if (!map_get(&restorer.watched, *call))
      restore(&restorer, *call, map_get(&tails->ending_calls, *call));
  map_finish(&restorer.is_original);
  map_finish(&restorer.watched);
}
