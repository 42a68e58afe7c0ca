#include "emit/marshal.h"

#include "emit/site_table.h"
#include "emit/tags.h"
#include "ir/instructions.h"

static bool is_well_defined(const Emitter *emitter, LLVMValueRef value) {
  switch (LLVMGetValueKind(value)) {
  case LLVMInstructionValueKind: {
    // What a hook has just returned, and we have converted, is as defined as C makes it.
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    LLVMValueRef source = LLVMIsACastInst(value) ? LLVMGetOperand(value, 0) : value;
    bool is_plain_cast = opcode != LLVMFPToSI && opcode != LLVMFPToUI && opcode != LLVMFPExt &&
                         opcode != LLVMFPTrunc;
    return opcode == LLVMAlloca || (is_plain_cast && LLVMIsACallInst(source) &&
                                    map_get(&emitter->hook_functions, LLVMGetCalledValue(source)));
  }
  case LLVMArgumentValueKind:
    return false;
  default:
    return LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value) || LLVMIsAGlobalValue(value) ||
           LLVMIsNull(value);
  }
}

static LLVMValueRef build_value(Emitter *emitter, const Site *site, const Fact *fact) {
  switch (fact->origin) {
  case ORIGIN_SCALED_SIZE:
    return emit_size(emitter, (TypeSize){(uint64_t)fact->integer, true});
  case ORIGIN_BASE_INFO: {
    LLVMValueRef object = site->event->objects[fact->operand];
    LLVMValueRef info = object ? map_get(&emitter->body.base_infos, object) : NULL;
    return info ? info : LLVMConstNull(emitter->pointer);
  }
  case ORIGIN_SITE_TABLE:
    return site_table_entry(emitter, site->run, site->event->record);
  case ORIGIN_TAG:
    return tags_of_role(emitter, site, (Role)fact->operand);
  case ORIGIN_FAMILY:
    break;
  }
  return fact->build ? fact->build(emitter, site, fact) : fact->value;
}

// A hook's parameters are noundef, and optimised code is full of poison that it never uses.
LLVMValueRef marshal_value(Emitter *emitter, const Site *site, const Fact *fact) {
  LLVMValueRef value = build_value(emitter, site, fact);
  if (LLVMIsUndef(value))
    return LLVMConstNull(LLVMTypeOf(value));
  if (fact->is_well_defined || is_well_defined(emitter, value))
    return value;
  return LLVMBuildFreeze(emitter->builder, value, "");
}

static LLVMTypeRef bits_type(const Emitter *emitter, LLVMTypeRef scalar) {
  return LLVMIntTypeInContext(emitter->context, type_bits(emitter->target, scalar));
}

LLVMValueRef marshal_to_bits(Emitter *emitter, LLVMValueRef scalar, LLVMTypeRef type) {
  LLVMTypeRef own = LLVMTypeOf(scalar);
  if (type_is(own, LLVMPointerTypeKind))
    return LLVMBuildPtrToInt(emitter->builder, scalar, type, "");
  if (!type_is(own, LLVMIntegerTypeKind))
    scalar = LLVMBuildBitCast(emitter->builder, scalar, bits_type(emitter, own), "");
  return LLVMBuildIntCast2(emitter->builder, scalar, type, false, "");
}

LLVMValueRef marshal_from_bits(Emitter *emitter, LLVMValueRef bits, LLVMTypeRef type) {
  if (type_is(type, LLVMPointerTypeKind))
    return LLVMBuildIntToPtr(emitter->builder, bits, type, "");
  bits = LLVMBuildIntCast2(emitter->builder, bits, bits_type(emitter, type), false, "");
  return LLVMBuildBitCast(emitter->builder, bits, type, "");
}

LLVMValueRef marshal_to_pointer(Emitter *emitter, LLVMValueRef pointer) {
  if (LLVMIsAGlobalValue(pointer) && LLVMIsThreadLocal(pointer))
    pointer = build_intrinsic(emitter->builder, "llvm.threadlocal.address", LLVMTypeOf(pointer),
                              &pointer, 1);
  return LLVMBuildPointerCast(emitter->builder, pointer, emitter->pointer, "");
}

static bool is_aggregate(LLVMTypeRef type) {
  return type_is(type, LLVMStructTypeKind) || type_is(type, LLVMArrayTypeKind);
}

// A hook may read a whole slot as words, so what the value leaves unwritten is zeroed.
LLVMValueRef marshal_to_slot(Emitter *emitter, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  Shape shape = type_shape(emitter->target, type);
  if (shape == SHAPE_SCALAR) {
    value = marshal_to_bits(emitter, value, emitter->i64);
    type = emitter->i64;
  }
  uint64_t allocated = type_allocation_size(emitter->target, type).bytes;
  uint64_t stored = type_store_size(emitter->target, type).bytes;
  LLVMValueRef slot;
  if (shape == SHAPE_SCALABLE) {
    // A predicate can be shorter than a word.
    slot = emitter_take_slot(
        emitter, allocated < sizeof(int64_t) ? LLVMScalableVectorType(emitter->i64, 2) : type);
  } else if (stored == allocated && stored % sizeof(int64_t) == 0 && !is_aggregate(type)) {
    slot = emitter_take_slot(emitter, type);
  } else {
    // The empty array gives the words the value's alignment.
    uint64_t words = allocated ? (allocated + sizeof(int64_t) - 1) / sizeof(int64_t) : 1;
    LLVMTypeRef members[] = {LLVMArrayType2(emitter->i64, words), LLVMArrayType2(type, 0)};
    slot = emitter_take_slot(emitter, LLVMStructTypeInContext(emitter->context, members, 2, false));
    LLVMBuildStore(emitter->builder, LLVMConstNull(members[0]), slot);
  }
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, slot), LLVMGetAlignment(slot));
  return slot;
}

LLVMValueRef marshal_from_slot(Emitter *emitter, LLVMValueRef slot, LLVMTypeRef type) {
  bool is_widened = type_shape(emitter->target, type) == SHAPE_SCALAR;
  LLVMValueRef value = LLVMBuildLoad2(emitter->builder, is_widened ? emitter->i64 : type, slot, "");
  LLVMSetAlignment(value, LLVMGetAlignment(slot));
  return is_widened ? marshal_from_bits(emitter, value, type) : value;
}
