#include "hooks/families.h"

#include "emit/pack.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static bool is_visible_call(LLVMValueRef instruction) {
  return instruction_is_call(instruction) && !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) &&
         !call_is_marker(instruction);
}

// A function that is always inlined need not exist anywhere, and PTX's system calls can only be
// called.
static bool has_address(const Site *site, LLVMValueRef callee) {
  if (!LLVMIsAFunction(callee) || global_is_defined_here(callee))
    return true;
  if (LLVMIsDeclaration(callee))
    return !site->plan->target.is_nvptx ||
           !string_is_one_of(ir_name(callee), "vprintf malloc free __assertfail");
  return !attribute_is_set(site->subject, ON_FUNCTION, "alwaysinline");
}

static Fact describe_call(const Site *site, Role role) {
  LLVMValueRef callee = LLVMGetCalledValue(site->subject);
  bool is_intrinsic = *called_intrinsic(site->subject), is_direct = LLVMIsAGlobalValue(callee);
  switch (role) {
  case ROLE_ADDRESS:
    return is_intrinsic || !has_address(site, callee) ? (Fact){0} : fact_value(callee);
  case ROLE_NAME:
    return is_direct ? fact_function_name(site, callee) : fact_text(NULL);
  case ROLE_IS_INTRINSIC:
    return fact_integer(is_intrinsic);
  case ROLE_IS_DEFINITION:
    return fact_integer(is_direct && global_is_defined_here(callee));
  case ROLE_VALUE:
    return fact_result(site);
  case ROLE_PACK:
  case ROLE_COUNT:
    return pack_describe(site, role);
  default:
    site_lacks_role(site, role);
  }
}

static const char *call_obstacle(const Site *site) {
  if (site->phase == PHASE_POST && call_must_precede_return(site->subject))
    return "nothing may follow a musttail call";
  return NULL;
}

const Family call_family = {
    .matches = is_visible_call, .describe = describe_call, .obstacle = call_obstacle};
