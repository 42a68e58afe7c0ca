// The one hook for all that reads or writes memory. Other families know the instructions. A call
// may access several of its operands, and each of those is a part.
#include "hooks/families.h"

#include "emit/call.h"
#include "emit/extents.h"
#include "emit/guards.h"
#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
#include "plan/updates.h"

// Null unless the instruction is one access as a whole.
static const Family *family_of(LLVMValueRef instruction) {
  static const Family *const families[] = {&load_family, &store_family, &atomicrmw_family,
                                           &cmpxchg_family, &masked_access_family};
  FOR_EACH_IN_ARRAY (family, families)
    if ((*family)->matches(instruction))
      return *family;
  return NULL;
}

static bool is_one_access(LLVMValueRef instruction) {
  return family_of(instruction);
}

// Sources follow their destinations, and are read first.
static unsigned operand_of_part(LLVMValueRef call, unsigned part) {
  return ir_operand_count(call) - 1 - part;
}

static bool accesses_operand(LLVMValueRef call, unsigned part) {
  if (!instruction_is_call(call))
    return false;
  unsigned operand = operand_of_part(call, part);
  if (memory_block_family.matches(call))
    return !operand || (operand == 1 && !strstr(called_intrinsic(call), "memset"));
  return memory_block_family.has_part(call, operand) || extent_rule(call, operand).extent;
}

static unsigned update_kind(const Site *site) {
  Map *known = &site->plan->updates;
  if (!map_get(known, site->subject))
    map_put(known, site->subject, map_number(1U + access_update_kind(site->subject)));
  return (unsigned)(uintptr_t)map_get(known, site->subject) - 1;
}

static AccessRule rule_of(const Site *site) {
  Plan *plan = site->plan;
  unsigned operand = operand_of_part(site->subject, site->event->part);
  LLVMUseRef use = LLVMGetOperandUse(site->subject, operand);
  if (!map_get(&plan->access_rule_positions, use)) {
    vector_push(&plan->access_rules, extent_rule(site->subject, operand));
    map_put(&plan->access_rule_positions, use, map_number(plan->access_rules.count));
  }
  return plan->access_rules.items[(uintptr_t)map_get(&plan->access_rule_positions, use) - 1];
}

static Fact describe_whole(const Site *site, Role role) {
  LLVMValueRef access = site->subject;
  const Family *family = family_of(access);
  bool is_masked = family == &masked_access_family;
  switch (role) {
  case ROLE_POINTER:
    return family->describe(site, role);
  case ROLE_SIZE:
    return fact_size(site,
                     type_store_size(&site->plan->target, family->describe(site, ROLE_VALUE).type));
  case ROLE_IS_STORE:
    return is_masked ? family->describe(site, role) : fact_integer(!LLVMIsALoadInst(access));
  case ROLE_IS_ATOMIC:
    return fact_integer(!is_masked && access_ordering(access));
  case ROLE_IS_UPDATE:
    return fact_integer(update_kind(site));
  default:
    return fact_text(NULL);
  }
}

static LLVMValueRef build_extent(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  return extent_build(emitter, site->subject, operand_of_part(site->subject, site->event->part),
                      rule_of(site));
}

static Fact describe_size_of_block(const Site *site, unsigned operand) {
  Event event = {site->subject, .part = operand, .hook = HOOK_MEMORY_BLOCK,
                 .is_part = !memory_block_family.matches(site->subject)};
  Site of_block = *site;
  of_block.event = &event;
  Fact size = memory_block_family.describe(&of_block, ROLE_SIZE);
  return size.value && LLVMIsAConstantInt(size.value)
             ? fact_integer((int64_t)LLVMConstIntGetZExtValue(size.value))
             : size;
}

static Fact describe_part(const Site *site, Role role) {
  LLVMValueRef call = site->subject;
  unsigned operand = operand_of_part(call, site->event->part);
  AccessRule rule = rule_of(site);
  switch (role) {
  case ROLE_POINTER:
    return fact_operand(site, operand);
  case ROLE_SIZE:
    return rule.extent ? fact_built(site_integer_type(site, 64), build_extent)
                       : describe_size_of_block(site, operand);
  case ROLE_IS_STORE:
    return fact_integer(rule.extent ? rule.is_write
                                    : !operand && memory_block_family.matches(call));
  case ROLE_NAME:
    return rule.extent ? fact_function_name(site, LLVMGetCalledValue(call)) : fact_text(NULL);
  default:
    return fact_integer(0);
  }
}

// The caller has read its struct. Only the callee knows where the copy was written.
static Fact describe_copied_parameter(const Site *site, Role role) {
  switch (role) {
  case ROLE_POINTER:
    return fact_value(site->subject);
  case ROLE_SIZE:
    return fact_size(
        site, type_allocation_size(&site->plan->target,
                                   parameter_copied_type(site->function, site->event->part)));
  case ROLE_NAME:
    return fact_text(NULL);
  default:
    return fact_integer(role == ROLE_IS_STORE);
  }
}

static Fact describe_any_access(const Site *site, Role role) {
  if (LLVMIsAArgument(site->subject))
    return describe_copied_parameter(site, role);
  return (site->event->is_part ? describe_part : describe_whole)(site, role);
}

static bool follows_call(const Site *site) {
  AccessRule rule = rule_of(site);
  return rule_needs_result(&rule);
}

static const char *any_access_obstacle(const Site *site) {
  bool is_copy = LLVMIsAArgument(site->subject);
  // This must be known before any hook uses the value.
  if (!is_copy && choice_has_role(&site_config(site)->choice, ROLE_IS_UPDATE))
    update_kind(site);
  Fact size = site_describe(site, ROLE_SIZE);
  if (size.kind == FACT_INTEGER && !size.integer)
    return "it has no bytes";
  if (is_copy)
    return NULL;
  if (!site->event->is_part)
    return family_of(site->subject)->obstacle(site);
  return follows_call(site) && call_must_precede_return(site->subject)
             ? "nothing may follow a musttail call"
             : NULL;
}

static void emit_part(Emitter *emitter, const Site *site) {
  (follows_call(site) ? emitter_go_after : emitter_go_before)(emitter, site->subject);
  Fact fact = site_describe(site, ROLE_SIZE);
  if (fact.kind == FACT_INTEGER) {
    emit_call(emitter, site, NULL, 0);
    return;
  }
  LLVMValueRef size = marshal_value(emitter, site, &fact),
               has_bytes = LLVMBuildIsNotNull(emitter->builder, size, "");
  emit_call(emitter, site, &(Override){ROLE_SIZE, size}, 1);
  guard_last_call(emitter, has_bytes, true);
}

static void emit_any_access(Emitter *emitter, const Site *site) {
  if (LLVMIsAArgument(site->subject)) {
    emitter_go_to_entry(emitter);
    emit_call(emitter, site, NULL, 0);
  } else if (site->event->is_part) {
    emit_part(emitter, site);
  } else if (masked_access_family.matches(site->subject)) {
    masked_access_family.emit(emitter, site);
  } else {
    emit_call(emitter, site, NULL, 0);
  }
}

const Family access_family = {.matches = is_one_access,
                              .has_part = accesses_operand,
                              .describe = describe_any_access,
                              .obstacle = any_access_obstacle,
                              .emit = emit_any_access};
