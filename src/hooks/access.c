// The hooks on one value in memory: load, store, atomicrmw and cmpxchg; and on fences.
#include "hooks/families.h"

#include "emit/emitter.h"
#include "ir/instructions.h"
#include "plan/objects.h"
#include "plan/select.h"

static Fact describe_access(const Site *site, Role role) {
  LLVMValueRef access = site->subject;
  switch (role) {
  case ROLE_POINTER: {
    Fact pointer = fact_operand(site, LLVMIsAStoreInst(access) ? 1 : 0);
    pointer.is_well_defined = true;
    return pointer;
  }
  case ROLE_VALUE:
    return LLVMIsAStoreInst(access) ? fact_operand(site, 0) : fact_result(site);
  case ROLE_LEFT:
    return fact_operand(site, 1);
  case ROLE_RIGHT:
    return fact_operand(site, 2);
  case ROLE_ALIGNMENT:
    return fact_integer(LLVMGetAlignment(access));
  case ROLE_ORDERING:
    return fact_integer(access_ordering(access));
  case ROLE_SYNC_SCOPE:
    return fact_integer(access_sync_scope(access));
  case ROLE_KIND:
    return fact_integer(atomicrmw_operation(access));
  case ROLE_IS_VOLATILE:
    return fact_integer(LLVMGetVolatile(access));
  default:
    site_lacks_role(site, role);
  }
}

static LLVMValueRef build_member(Emitter *emitter, const Site *site, const Fact *fact) {
  return LLVMBuildExtractValue(emitter->builder, site->subject, fact->operand, "");
}

// A cmpxchg yields the pair of the previous value and its success.
static Fact describe_cmpxchg(const Site *site, Role role) {
  if (role != ROLE_VALUE && role != ROLE_SUCCEEDED)
    return describe_access(site, role);
  unsigned member = role == ROLE_SUCCEEDED;
  Fact fact = fact_built(LLVMStructGetTypeAtIndex(LLVMTypeOf(site->subject), member), build_member);
  fact.operand = member;
  fact.is_well_defined = false;
  return fact;
}

static const char *access_obstacle(const Site *site) {
  LLVMValueRef pointer = LLVMGetOperand(site->subject, LLVMIsAStoreInst(site->subject) ? 1 : 0);
  LLVMValueRef object = LLVMIsConstant(pointer) ? site_object(site, OBJECT_OF_POINTER) : NULL;
  bool is_foreign = object && select_is_from_other_instrumentation(object);
  return is_foreign ? "it updates a sanitizer's or profiler's own variable" : NULL;
}

static bool is_load(LLVMValueRef instruction) {
  return LLVMIsALoadInst(instruction);
}

static bool is_store(LLVMValueRef instruction) {
  return LLVMIsAStoreInst(instruction);
}

static bool is_atomicrmw(LLVMValueRef instruction) {
  return LLVMIsAAtomicRMWInst(instruction);
}

static bool is_cmpxchg(LLVMValueRef instruction) {
  return LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool is_fence(LLVMValueRef instruction) {
  return LLVMIsAFenceInst(instruction);
}

const Family fence_family = {.matches = is_fence, .describe = describe_access};
const Family load_family = {
    .matches = is_load, .describe = describe_access, .obstacle = access_obstacle};
const Family store_family = {
    .matches = is_store, .describe = describe_access, .obstacle = access_obstacle};
const Family atomicrmw_family = {
    .matches = is_atomicrmw, .describe = describe_access, .obstacle = access_obstacle};
const Family cmpxchg_family = {
    .matches = is_cmpxchg, .describe = describe_cmpxchg, .obstacle = access_obstacle};
