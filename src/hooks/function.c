#include "hooks/families.h"

#include "emit/call.h"
#include "emit/pack.h"
#include "emit/unwind.h"
#include "ir/instructions.h"
#include "plan/select.h"

// The musttail call that belongs with this terminator, or null. A bitcast may stand between them.
static LLVMValueRef tail_call_before(LLVMValueRef terminator) {
  LLVMValueRef previous = LLVMGetPreviousInstruction(terminator);
  if (previous && LLVMIsABitCastInst(previous))
    previous = LLVMGetPreviousInstruction(previous);
  return previous && call_must_precede_return(previous) ? previous : NULL;
}

static Fact describe_return_value(const Site *site) {
  LLVMValueRef exit = site->subject;
  bool has_value = LLVMIsAReturnInst(exit) && ir_operand_count(exit) && !tail_call_before(exit);
  return has_value ? fact_operand(site, 0) : (Fact){0};
}

static Fact describe_function(const Site *site, Role role) {
  switch (role) {
  case ROLE_ADDRESS:
    return fact_value(site->function);
  case ROLE_NAME:
    return fact_function_name(site, site->function);
  case ROLE_IS_MAIN:
    return fact_integer(string_equals(ir_name(site->function), "main"));
  case ROLE_VALUE:
    return describe_return_value(site);
  case ROLE_PACK:
  case ROLE_COUNT:
    return pack_describe(site, role);
  default:
    site_lacks_role(site, role);
  }
}

// Splitting a coroutine keeps only its ret in the first activation. The other exits are copied
// into the parts that run after it has returned.
static const char *function_obstacle(const Site *site) {
  bool is_late_exit = site->phase == PHASE_POST && !LLVMIsAReturnInst(site->subject);
  if (is_late_exit && function_is_unsplit_coroutine(site->function))
    return "a coroutine may reach this exit after it first returned";
  return NULL;
}

static LLVMValueRef exit_position(Emitter *emitter, const Site *site) {
  if (site->subject != site->function) {
    LLVMValueRef call = tail_call_before(site->subject);
    return call ? call : site->subject;
  }
  if (!emitter->body.unwind_pad)
    emitter->body.unwind_pad = unwind_add_pad(emitter->builder, site->function);
  return LLVMGetBasicBlockTerminator(emitter->body.unwind_pad);
}

static void emit_function_hook(Emitter *emitter, const Site *site) {
  if (site->phase == PHASE_PRE)
    emitter_go_to_entry(emitter);
  else
    emitter_go_before(emitter, exit_position(emitter, site));
  emit_call(emitter, site, NULL, 0);
}

const Family function_family = {
    .describe = describe_function, .obstacle = function_obstacle, .emit = emit_function_hook};
