#include "hooks/families.h"

#include "emit/call.h"
#include "emit/marshal.h"
#include "ir/attributes.h"
#include "ir/instructions.h"

#include <instrumentor/runtime.h>

#define PATTERN_FILL "llvm.experimental.memset.pattern."

enum { DESTINATION, SOURCE_OR_FILL, LENGTH };
enum { NO_BLOCK = -1 };

static int block_kind(LLVMValueRef instruction) {
  const char *name = called_intrinsic(instruction);
  if (string_starts_with(name, "llvm.memcpy."))
    return INSTRUMENTOR_BLOCK_MEMCPY;
  if (string_starts_with(name, "llvm.memmove."))
    return INSTRUMENTOR_BLOCK_MEMMOVE;
  if (string_starts_with(name, "llvm.memset.") || string_starts_with(name, PATTERN_FILL))
    return INSTRUMENTOR_BLOCK_MEMSET;
  return NO_BLOCK;
}

static bool is_memory_block(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && block_kind(instruction) != NO_BLOCK;
}

// The length of a pattern fill counts patterns.
static LLVMValueRef build_pattern_size(Emitter *emitter, const Site *site, const Fact *fact) {
  Fact length = fact_operand(site, LENGTH);
  LLVMTypeRef pattern = LLVMTypeOf(LLVMGetOperand(site->subject, SOURCE_OR_FILL));
  LLVMValueRef count = marshal_to_bits(emitter, marshal_value(emitter, site, &length), fact->type);
  return LLVMBuildMul(emitter->builder, count,
                      emit_size(emitter, type_allocation_size(emitter->target, pattern)), "");
}

static bool passes_by_value(LLVMValueRef call, unsigned position) {
  return instruction_is_call(call) && position < LLVMGetNumArgOperands(call) &&
         !call_must_precede_return(call) &&
         LLVMGetCallSiteEnumAttribute(call, ON_PARAMETER(position), attribute_kind("byval"));
}

static LLVMTypeRef passed_type(const Site *site) {
  return LLVMGetTypeAttributeValue(LLVMGetCallSiteEnumAttribute(
      site->subject, ON_PARAMETER(site->event->part), attribute_kind("byval")));
}

// Only the code generator knows where the callee's copy goes, so hooks get a stand-in.
static LLVMValueRef build_copy(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  LLVMValueRef copy = emitter_take_slot(emitter, passed_type(site));
  if (site->phase == PHASE_POST)
    LLVMBuildMemCpy(emitter->builder, copy, 1, LLVMGetOperand(site->subject, site->event->part), 1,
                    emit_size(emitter, type_allocation_size(emitter->target, passed_type(site))));
  return copy;
}

static Fact describe_passed_copy(const Site *site, Role role) {
  switch (role) {
  case ROLE_POINTER:
    return fact_built(
        LLVMPointerTypeInContext(ir_context_of(site->subject), site->plan->target.stack_space),
        build_copy);
  case ROLE_SOURCE:
    return fact_operand(site, site->event->part);
  case ROLE_SIZE:
    return fact_size(site, type_allocation_size(&site->plan->target, passed_type(site)));
  default:
    return fact_integer(INSTRUMENTOR_BLOCK_MEMCPY);
  }
}

static void emit_memory_block(Emitter *emitter, const Site *site) {
  if (site->event->is_part)
    emitter_go_before(emitter, site->subject);
  emit_call(emitter, site, NULL, 0);
}

static Fact describe_memory_block(const Site *site, Role role) {
  if (site->event->is_part)
    return describe_passed_copy(site, role);
  int kind = block_kind(site->subject);
  switch (role) {
  case ROLE_POINTER:
    return fact_operand(site, DESTINATION);
  case ROLE_SOURCE:
    return kind == INSTRUMENTOR_BLOCK_MEMSET ? (Fact){0} : fact_operand(site, SOURCE_OR_FILL);
  case ROLE_SIZE:
    if (string_starts_with(called_intrinsic(site->subject), PATTERN_FILL))
      return fact_built(site_integer_type(site, 64), build_pattern_size);
    return fact_operand(site, LENGTH);
  case ROLE_KIND:
    return fact_integer(kind);
  default:
    site_lacks_role(site, role);
  }
}

const Family memory_block_family = {.matches = is_memory_block,
                                    .has_part = passes_by_value,
                                    .describe = describe_memory_block,
                                    .emit = emit_memory_block};
