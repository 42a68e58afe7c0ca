// The hooks on the scope of a local variable: lifetime_start and lifetime_end.
#include "hooks/families.h"

#include "emit/emitter.h"
#include "ir/instructions.h"

// Null unless the instruction is that marker, of an alloca with a fixed size.
static LLVMValueRef marked_variable(LLVMValueRef instruction, const char *marker) {
  if (!string_starts_with(called_intrinsic(instruction), marker))
    return NULL;
  LLVMValueRef variable = LLVMIsAAllocaInst(lifetime_variable(instruction));
  return variable && LLVMIsAConstantInt(LLVMGetOperand(variable, 0)) ? variable : NULL;
}

static bool is_start(LLVMValueRef instruction) {
  return marked_variable(instruction, "llvm.lifetime.start");
}

static bool is_end(LLVMValueRef instruction) {
  return marked_variable(instruction, "llvm.lifetime.end");
}

// The marker keeps the alloca, though a hook may have moved the variable.
static LLVMValueRef build_address(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)site;
  return emitter_current(emitter, fact->value);
}

static Fact describe_lifetime(const Site *site, Role role) {
  LLVMValueRef variable = lifetime_variable(site->subject);
  if (role == ROLE_ADDRESS) {
    Fact address = fact_value(variable);
    address.build = build_address;
    return address;
  }
  TypeSize size = type_allocation_size(&site->plan->target, LLVMGetAllocatedType(variable));
  size.bytes *= LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
  return fact_size(site, size);
}

const Family lifetime_start_family = {.matches = is_start, .describe = describe_lifetime};
const Family lifetime_end_family = {.matches = is_end, .describe = describe_lifetime};
