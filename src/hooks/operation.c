// The hooks on computed values: cast, numeric, compare and select.
#include "hooks/families.h"

#include "ir/flags.h"
#include "ir/instructions.h"

static Fact describe_operation(const Site *site, Role role) {
  switch (role) {
  case ROLE_LEFT:
    return fact_operand(site, 0);
  case ROLE_RIGHT:
    return ir_operand_count(site->subject) > 1 ? fact_operand(site, 1) : (Fact){0};
  case ROLE_VALUE:
    return fact_result(site);
  case ROLE_OPCODE:
    return fact_integer(instruction_opcode(site->subject));
  case ROLE_PREDICATE:
    return fact_integer(instruction_predicate(site->subject));
  case ROLE_FLAGS:
    return fact_integer(instruction_flags(site->subject));
  default:
    site_lacks_role(site, role);
  }
}

static bool is_cast(LLVMValueRef instruction) {
  return LLVMIsACastInst(instruction) && instruction_opcode(instruction);
}

static bool is_numeric(LLVMValueRef instruction) {
  return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction);
}

static bool is_compare(LLVMValueRef instruction) {
  return LLVMIsACmpInst(instruction);
}

const Family cast_family = {.matches = is_cast, .describe = describe_operation};
const Family numeric_family = {.matches = is_numeric, .describe = describe_operation};
const Family compare_family = {.matches = is_compare, .describe = describe_operation};

static bool is_select(LLVMValueRef instruction) {
  return LLVMIsASelectInst(instruction);
}

static Fact describe_select(const Site *site, Role role) {
  if (role == ROLE_VALUE)
    return fact_result(site);
  return fact_operand(site, role == ROLE_CONDITION ? 0 : role == ROLE_LEFT ? 1 : 2);
}

const Family select_family = {.matches = is_select, .describe = describe_select};
