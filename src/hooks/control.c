// The hooks on control flow within a function: basic_block, branch, edge and unreachable.
#include "hooks/families.h"

#include "emit/call.h"
#include "ir/cfg.h"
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

static Fact describe_branch(const Site *site, Role role) {
  if (role == ROLE_VALUE)
    return fact_pinned(fact_operand(site, 0), map_get(&site->plan->pins, site->subject));
  return fact_integer(LLVMGetNumSuccessors(site->subject));
}

const Family branch_family = {.matches = instruction_is_choice, .describe = describe_branch};

static Fact describe_edge(const Site *site, Role role) {
  (void)role;
  return fact_integer(site->event->successor);
}

static const char *edge_obstacle(const Site *site) {
  LLVMBasicBlockRef destination = LLVMGetSuccessor(site->subject, site->event->successor);
  return LLVMIsAUnreachableInst(LLVMGetFirstInstruction(destination)) ? "it is never taken" : NULL;
}

static void emit_edge(Emitter *emitter, const Site *site) {
  emitter_go_to_edge(emitter, site->subject, site->event->successor);
  emit_call(emitter, site, NULL, 0);
}

const Family edge_family = {
    .describe = describe_edge, .obstacle = edge_obstacle, .emit = emit_edge};

static bool is_unreachable(LLVMValueRef instruction) {
  return LLVMIsAUnreachableInst(instruction);
}

const Family unreachable_family = {.matches = is_unreachable};
