#include "emit/chains.h"

#include "emit/call.h"
#include "emit/chain_tests.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// A chain's inputs stay in registers until its end.
enum { LONGEST_CHAIN = 8 };

typedef struct {
  Emitter *emitter;
  Run *run;
  LLVMValueRef function;
  Map *replayed;
  // From instructions to the events that may be put off.
  Map events;
  // The operations since the last call that are in no chain yet.
  Map loose;
} Chainer;

typedef struct {
  // In order of evaluation.
  Values operations;
  Values inputs;
} Chain;

static bool is_arithmetic_intrinsic(LLVMValueRef value) {
  static const char *const names[] = {"llvm.fmuladd.", "llvm.fma.", "llvm.sqrt.", "llvm.fabs."};
  FOR_EACH_IN_ARRAY (name, names)
    if (string_starts_with(called_intrinsic(value), *name))
      return true;
  return false;
}

// Whether working it out again gives the same, and does nothing more.
static bool can_repeat(LLVMValueRef instruction) {
  if (!chain_tests_can_test(LLVMTypeOf(instruction)))
    return false;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFDiv:
  case LLVMFNeg:
  case LLVMFPExt:
  case LLVMFPTrunc:
    return chain_tests_can_test(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
  case LLVMCall:
    return is_arithmetic_intrinsic(instruction) && !LLVMGetNumOperandBundles(instruction);
  default:
    return false;
  }
}

// 1 / infinity is 0.
static bool swallows(LLVMValueRef operation, unsigned operand) {
  return LLVMGetInstructionOpcode(operation) == LLVMFDiv && operand == 1;
}

static void add_input(Chain *chain, LLVMValueRef value) {
  FOR_EACH (input, &chain->inputs)
    if (*input == value)
      return;
  vector_push(&chain->inputs, value);
}

static void gather(Chainer *chainer, Chain *chain, LLVMValueRef operation, unsigned *room) {
  map_put(&chainer->loose, operation, NULL);
  --*room;
  for (unsigned i = 0; i < ir_operand_count(operation); i++) {
    LLVMValueRef operand = LLVMGetOperand(operation, i);
    if (*room && map_get(&chainer->loose, operand) && ir_only_user(operand) &&
        !swallows(operation, i))
      gather(chainer, chain, operand, room);
    else if (!LLVMIsConstant(operand))
      add_input(chain, operand);
  }
  vector_push(&chain->operations, operation);
}

static LLVMValueRef repeat(LLVMBuilderRef builder, LLVMValueRef operation, const Map *copies) {
  LLVMValueRef copy = LLVMInstructionClone(operation);
  LLVMInstructionSetDebugLoc(copy, NULL);
  for (unsigned i = 0; i < ir_operand_count(copy); i++)
    if (map_get(copies, LLVMGetOperand(copy, i)))
      LLVMSetOperand(copy, i, map_get(copies, LLVMGetOperand(copy, i)));
  LLVMInsertIntoBuilder(builder, copy);
  return copy;
}

// It takes the address of a struct with the inputs, since the way to pass a vector differs between
// callers.
static LLVMValueRef add_replay(Chainer *chainer, const Chain *chain) {
  Emitter *emitter = chainer->emitter;
  LLVMValueRef replay = emitter_add_function(emitter, "replay", &emitter->pointer, 1);
  attributes_copy_target(chainer->function, replay);
  attribute_add(replay, ON_FUNCTION, "noinline");
  attribute_add(replay, ON_FUNCTION, "cold");
  LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(replay));
  emitter_enter(emitter, replay);
  emitter_go_before(emitter, end);
  Map copies = {0};
  LLVMTypeRef layout = chain_tests_layout(emitter->context, &chain->inputs);
  for (unsigned i = 0; i < chain->inputs.count; i++)
    map_put(&copies, chain->inputs.items[i],
            LLVMBuildLoad2(
                emitter->builder, LLVMTypeOf(chain->inputs.items[i]),
                LLVMBuildStructGEP2(emitter->builder, layout, LLVMGetParam(replay, 0), i, ""), ""));
  FOR_EACH (operation, &chain->operations) {
    LLVMValueRef copy = repeat(emitter->builder, *operation, &copies);
    map_put(&copies, *operation, copy);
    Event *event = map_get(&chainer->events, *operation);
    if (!event)
      continue;
    map_put(chainer->replayed, event, event);
    emit_call(emitter,
              &(Site){emitter->plan, chainer->run, event, PHASE_POST, copy, chainer->function},
              NULL, 0);
  }
  map_finish(&copies);
  emitter_leave(emitter);
  mark_body(replay);
  return replay;
}

static void emit_chain(Chainer *chainer, LLVMValueRef last) {
  Chain chain = {0};
  gather(chainer, &chain, last, &(unsigned){LONGEST_CHAIN});
  bool has_hooks = false;
  FOR_EACH (operation, &chain.operations)
    has_hooks |= map_get(&chainer->events, *operation) != NULL;
  if (has_hooks)
    chain_tests_add(chainer->emitter, last, &chain.inputs, add_replay(chainer, &chain));
  vector_finish(&chain.operations);
  vector_finish(&chain.inputs);
}

// The latest operation that is left ends a chain.
static void emit_stretch(Chainer *chainer, Values *operations) {
  for (size_t i = operations->count; i-- > 0;)
    if (map_get(&chainer->loose, operations->items[i]))
      emit_chain(chainer, operations->items[i]);
  operations->count = 0;
}

void chains_emit(Emitter *emitter, Run *run, size_t function, Map *replayed) {
  const FunctionPlan *plan = &run->functions.items[function];
  Chainer chainer = {
      .emitter = emitter, .run = run, .function = plan->function, .replayed = replayed};
  for (size_t i = plan->events.first; i < plan->events.first + plan->events.count; i++) {
    Event *event = &run->events.items[i];
    bool is_on_value =
        event->hook == HOOK_NUMERIC || event->hook == HOOK_CAST || event->hook == HOOK_CALL;
    if (is_on_value && event->phases == POST && !event->is_part)
      map_put(&chainer.events, event->subject, event);
  }
  Values operations = {0};
  FOR_EACH_BLOCK (block, plan->function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (can_repeat(instruction)) {
        vector_push(&operations, instruction);
        map_put(&chainer.loose, instruction, instruction);
      } else if (LLVMIsATerminatorInst(instruction) ||
                 (LLVMIsACallInst(instruction) && !call_is_marker(instruction))) {
        // What follows may never run.
        emit_stretch(&chainer, &operations);
      }
  vector_finish(&operations);
  map_finish(&chainer.events);
  map_finish(&chainer.loose);
}
