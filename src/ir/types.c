#include "ir/types.h"

#include <instrumentor/runtime.h>

static Shape harder(Shape left, Shape right) {
  return left > right ? left : right;
}

// SVE can load and store only whole predicate registers.
static bool is_partial_predicate(LLVMTypeRef vector) {
  LLVMTypeRef element = LLVMGetElementType(vector);
  return type_is(element, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(element) == 1 &&
         LLVMGetVectorSize(vector) % 16 != 0;
}

Shape type_shape(const Target *target, LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMIntegerTypeKind:
    return LLVMGetIntTypeWidth(type) <= 64 ? SHAPE_SCALAR : SHAPE_WIDE;
  case LLVMHalfTypeKind:
  case LLVMBFloatTypeKind:
  case LLVMFloatTypeKind:
  case LLVMDoubleTypeKind:
    return SHAPE_SCALAR;
  case LLVMPointerTypeKind:
    return target_is_ordinary_space(target, LLVMGetPointerAddressSpace(type)) ? SHAPE_SCALAR
                                                                              : SHAPE_OPAQUE;
  case LLVMX86_FP80TypeKind:
  case LLVMFP128TypeKind:
  case LLVMPPC_FP128TypeKind:
    return SHAPE_WIDE;
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind:
    return harder(SHAPE_WIDE, type_shape(target, LLVMGetElementType(type)));
  case LLVMScalableVectorTypeKind:
    if (target->processor == PROCESSOR_AARCH64 && is_partial_predicate(type))
      return SHAPE_OPAQUE;
    return harder(SHAPE_SCALABLE, type_shape(target, LLVMGetElementType(type)));
  case LLVMStructTypeKind: {
    Shape shape = LLVMTypeIsSized(type) ? SHAPE_WIDE : SHAPE_OPAQUE;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      shape = harder(shape, type_shape(target, LLVMStructGetTypeAtIndex(type, i)));
    return shape;
  }
  default:
    return SHAPE_OPAQUE;
  }
}

int type_id(LLVMTypeRef type) {
  static const int ids[] = {
      [LLVMVoidTypeKind] = VoidTyID,
      [LLVMHalfTypeKind] = HalfTyID,
      [LLVMBFloatTypeKind] = BFloatTyID,
      [LLVMFloatTypeKind] = FloatTyID,
      [LLVMDoubleTypeKind] = DoubleTyID,
      [LLVMX86_FP80TypeKind] = X86_FP80TyID,
      [LLVMFP128TypeKind] = FP128TyID,
      [LLVMPPC_FP128TypeKind] = PPC_FP128TyID,
      [LLVMLabelTypeKind] = LabelTyID,
      [LLVMIntegerTypeKind] = IntegerTyID,
      [LLVMFunctionTypeKind] = FunctionTyID,
      [LLVMStructTypeKind] = StructTyID,
      [LLVMArrayTypeKind] = ArrayTyID,
      [LLVMPointerTypeKind] = PointerTyID,
      [LLVMVectorTypeKind] = FixedVectorTyID,
      [LLVMMetadataTypeKind] = MetadataTyID,
      // x86_mmx, which later versions read as <1 x i64>.
      [LLVMMetadataTypeKind + 1] = FixedVectorTyID,
      [LLVMTokenTypeKind] = TokenTyID,
      [LLVMScalableVectorTypeKind] = ScalableVectorTyID,
      [LLVMX86_AMXTypeKind] = X86_AMXTyID,
      [LLVMTargetExtTypeKind] = TargetExtTyID,
  };
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind < COUNT_OF(ids) ? ids[kind] : INSTRUMENTOR_TYPE_NONE;
}

int type_sub_id(LLVMTypeRef type) {
  bool has_elements = type_is_vector(type) || type_is(type, LLVMArrayTypeKind);
  return has_elements ? type_id(LLVMGetElementType(type)) : INSTRUMENTOR_TYPE_NONE;
}

// The type as it is when vscale is 1. A scalable struct's members are all of one type.
static LLVMTypeRef smallest_instance(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMScalableVectorTypeKind:
    return LLVMVectorType(LLVMGetElementType(type), LLVMGetVectorSize(type));
  case LLVMArrayTypeKind: {
    LLVMTypeRef element = LLVMGetElementType(type), fixed = smallest_instance(element);
    return fixed == element ? type : LLVMArrayType2(fixed, LLVMGetArrayLength2(type));
  }
  case LLVMStructTypeKind: {
    unsigned count = LLVMCountStructElementTypes(type);
    if (!count)
      return type;
    LLVMTypeRef member = LLVMStructGetTypeAtIndex(type, 0), fixed = smallest_instance(member);
    return fixed == member ? type : LLVMArrayType2(fixed, count);
  }
  default:
    return type;
  }
}

// A target type's layout is private to LLVM, and those of these targets are scalable.
static bool has_known_size(LLVMTypeRef type) {
  if (!type_is(type, LLVMTargetExtTypeKind))
    return LLVMTypeIsSized(type);
  const char *name = LLVMGetTargetExtTypeName(type);
  return LLVMTypeIsSized(type) && !string_starts_with(name, "aarch64.") &&
         !string_starts_with(name, "riscv.");
}

TypeSize type_store_size(const Target *target, LLVMTypeRef type) {
  if (!has_known_size(type))
    return (TypeSize){0};
  LLVMTypeRef fixed = smallest_instance(type);
  return (TypeSize){LLVMStoreSizeOfType(target->layout, fixed), fixed != type};
}

TypeSize type_allocation_size(const Target *target, LLVMTypeRef type) {
  if (!has_known_size(type))
    return (TypeSize){0};
  LLVMTypeRef fixed = smallest_instance(type);
  return (TypeSize){LLVMABISizeOfType(target->layout, fixed), fixed != type};
}

unsigned type_bits(const Target *target, LLVMTypeRef type) {
  return (unsigned)LLVMSizeOfTypeInBits(target->layout, type);
}
