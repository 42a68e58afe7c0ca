#include "hooks/families.h"

#include "emit/emitter.h"
#include "ir/instructions.h"

static bool is_gep(LLVMValueRef instruction) {
  return LLVMIsAGetElementPtrInst(instruction);
}

// The same steps from null. Its address space is the pointer's, whose indices may be narrower.
static LLVMValueRef build_offset(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  LLVMValueRef gep = site->subject;
  Values indices = {0};
  for (unsigned i = 1; i < ir_operand_count(gep); i++)
    vector_push(&indices, LLVMGetOperand(gep, i));
  LLVMValueRef end =
      LLVMBuildGEP2(emitter->builder, LLVMGetGEPSourceElementType(gep),
                    LLVMConstNull(LLVMTypeOf(gep)), indices.items, (unsigned)indices.count, "");
  vector_finish(&indices);
  LLVMTypeRef word = LLVMIntPtrTypeForASInContext(emitter->context, emitter->target->layout,
                                                  ir_address_space(gep));
  return LLVMBuildIntCast2(emitter->builder, LLVMBuildPtrToInt(emitter->builder, end, word, ""),
                           emitter->i64, true, "");
}

static Fact describe_gep(const Site *site, Role role) {
  if (role == ROLE_POINTER)
    return fact_operand(site, 0);
  if (role == ROLE_ADDRESS)
    return fact_value(site->subject);
  uint64_t offset = 0;
  if (gep_add_offset(&site->plan->target, site->subject, &offset))
    return fact_integer((int64_t)offset);
  Fact fact = fact_built(site_integer_type(site, 64), build_offset);
  fact.is_well_defined = false;
  return fact;
}

static const char *gep_obstacle(const Site *site) {
  LLVMTypeRef type = LLVMTypeOf(site->subject);
  if (!type_is(type, LLVMPointerTypeKind))
    return "it makes a vector of pointers";
  return type_shape(&site->plan->target, type) == SHAPE_SCALAR
             ? NULL
             : "its pointer is in an address space that cannot be converted";
}

const Family gep_family = {.matches = is_gep, .describe = describe_gep, .obstacle = gep_obstacle};
