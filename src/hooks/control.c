// The hooks on control flow within a function: basic_block, branch, edge and unreachable.
#include "hooks/families.h"

#include "emit/call.h"
#include "emit/guards.h"
#include "ir/cfg.h"
#include "ir/compat.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static Fact describe_block(const Site *site, Role role) {
  (void)role;
  return fact_integer(site->event->instruction_count);
}

static const char *block_obstacle(const Site *site) {
  bool has_room = cfg_first_insertion_point(LLVMValueAsBasicBlock(site->subject));
  return has_room ? NULL : "a catchswitch block can hold nothing else";
}

static void emit_block(Emitter *emitter, const Site *site) {
  emitter_go_to_block(emitter, LLVMValueAsBasicBlock(site->subject));
  emit_call(emitter, site, NULL, 0);
}

const Family basic_block_family = {
    .describe = describe_block, .obstacle = block_obstacle, .emit = emit_block};

// Cases of more than 64 bits are not listed.
static unsigned case_count(LLVMValueRef choice) {
  bool has_cases =
      LLVMIsASwitchInst(choice) && LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(choice, 0))) <= 64;
  return has_cases ? LLVMGetNumSuccessors(choice) - 1 : 0;
}

static LLVMValueRef build_cases(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  Values cases = {0};
  for (unsigned i = 1; i <= case_count(site->subject); i++)
    vector_push(&cases,
                LLVMConstInt(emitter->i64,
                             LLVMConstIntGetZExtValue(ir_case_value(site->subject, i)), false));
  LLVMValueRef list = variable_add_private(
      emitter->module, LLVMConstArray2(emitter->i64, cases.items, cases.count), true);
  global_rename(emitter->target, list, "%scases", emitter->prefix);
  vector_finish(&cases);
  return list;
}

static Fact describe_branch(const Site *site, Role role) {
  if (role == ROLE_CASES && case_count(site->subject))
    return fact_built(NULL, build_cases);
  if (role == ROLE_CASES || role == ROLE_CASE_COUNT)
    return fact_integer(case_count(site->subject));
  if (role == ROLE_VALUE)
    return fact_pinned(fact_operand(site, 0), map_get(&site->plan->pins, site->subject));
  return fact_integer(LLVMGetNumSuccessors(site->subject));
}

const Family branch_family = {.matches = instruction_is_choice, .describe = describe_branch};

static bool has_edge(LLVMValueRef instruction, unsigned successor) {
  return instruction_is_choice(instruction) && successor < LLVMGetNumSuccessors(instruction);
}

static Fact describe_edge(const Site *site, Role role) {
  (void)role;
  return fact_integer(site->event->part);
}

static const char *edge_obstacle(const Site *site) {
  if (!instruction_is_choice(site->subject))
    return NULL;
  LLVMBasicBlockRef destination = LLVMGetSuccessor(site->subject, site->event->part);
  return LLVMIsAUnreachableInst(LLVMGetFirstInstruction(destination)) ? "it is never taken" : NULL;
}

// See condition_without_jump. Other edges may have been split since, so the PHI is taken as it is
// now.
static LLVMValueRef condition_of(LLVMValueRef subject) {
  if (LLVMIsASelectInst(subject))
    return LLVMGetOperand(subject, 0);
  LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetSuccessor(subject, 0));
  unsigned way = 0;
  while (LLVMGetIncomingBlock(phi, way) != LLVMGetInstructionParent(subject))
    way++;
  return LLVMGetIncomingValue(phi, way);
}

static void emit_edge(Emitter *emitter, const Site *site) {
  if (!instruction_is_choice(site->subject)) {
    emitter_go_before(emitter, site->subject);
    emit_call(emitter, site, NULL, 0);
    guard_last_call(emitter, condition_of(site->subject), !site->event->part);
    return;
  }
  emitter_go_to_edge(emitter, site->subject, site->event->part);
  emit_call(emitter, site, NULL, 0);
}

const Family edge_family = {
    .has_part = has_edge, .describe = describe_edge, .obstacle = edge_obstacle, .emit = emit_edge};

static bool is_unreachable(LLVMValueRef instruction) {
  return LLVMIsAUnreachableInst(instruction);
}

const Family unreachable_family = {.matches = is_unreachable};
