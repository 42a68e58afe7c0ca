#include "plan/objects.h"

#include "ir/instructions.h"

#include <instrumentor/runtime.h>

// The pointer that `value` is an offset or another view of, or null.
static LLVMValueRef derived_from(LLVMValueRef value) {
  static const char *const views[] = {"llvm.threadlocal.address", "llvm.ptrmask",
                                      "llvm.launder.invariant.group", "llvm.strip.invariant.group"};
  LLVMOpcode opcode =
      LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
  bool is_derived =
      opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast;
  if (opcode == LLVMCall)
    FOR_EACH_IN_ARRAY (view, views)
      is_derived |= string_starts_with(called_intrinsic(value), *view);
  return is_derived ? LLVMGetOperand(value, 0) : NULL;
}

// Each link of a chain is remembered, so that a long chain is walked once.
static LLVMValueRef underlying_object(Map *known, LLVMValueRef pointer) {
  Values chain = {0};
  LLVMValueRef object = pointer;
  for (LLVMValueRef parent; (parent = derived_from(object)); object = parent) {
    LLVMValueRef answer = map_get(known, object);
    if (answer) {
      object = answer;
      break;
    }
    // This also ends the walk on a cycle, which unverified IR may hold.
    map_put(known, object, object);
    vector_push(&chain, object);
  }
  FOR_EACH (link, &chain)
    map_put(known, *link, object);
  vector_finish(&chain);
  return object;
}

LLVMValueRef site_object(const Site *site, ObjectSlot slot) {
  Fact pointer = site_describe(site, slot == OBJECT_OF_POINTER ? ROLE_POINTER : ROLE_SOURCE);
  if (!pointer.value)
    return NULL;
  LLVMValueRef object = underlying_object(&site->plan->underlying_objects, pointer.value);
  return type_is(LLVMTypeOf(object), LLVMPointerTypeKind) ? object : NULL;
}

unsigned site_address_space(const Site *site, ObjectSlot slot) {
  Role role = slot == OBJECT_OF_POINTER ? ROLE_POINTER_SPACE : ROLE_SOURCE_SPACE;
  if (!hook_role_set(&hooks[site->event->hook], role))
    return 0;
  unsigned space = (unsigned)site_describe(site, role).integer;
  LLVMValueRef object = !space && site->plan->target.is_gpu ? site_object(site, slot) : NULL;
  if (!object)
    return space;
  if (LLVMIsAAllocaInst(object))
    return GPU_PRIVATE_SPACE;
  unsigned convention = LLVMIsAArgument(object) ? LLVMGetFunctionCallConv(site->function) : 0;
  bool is_from_host = convention == LLVMPTXKernelCallConv || convention == LLVMAMDGPUKERNELCallConv;
  return is_from_host && !ir_address_space(object) ? GPU_GLOBAL_SPACE : ir_address_space(object);
}

int object_kind(LLVMValueRef object) {
  if (LLVMIsAArgument(object))
    return INSTRUMENTOR_BASE_ARGUMENT;
  if (LLVMIsAGlobalValue(object))
    return INSTRUMENTOR_BASE_GLOBAL;
  return LLVMIsAInstruction(object) ? INSTRUMENTOR_BASE_INSTRUCTION : INSTRUMENTOR_BASE_OTHER;
}

const char *object_category(LLVMValueRef object) {
  if (!object)
    return "other";
  if (LLVMIsAAllocaInst(object))
    return "stack";
  if (LLVMIsAGlobalValue(object))
    return "global";
  return LLVMIsAArgument(object) ? "argument" : "other";
}
