// Types as hooks see them.
#ifndef IR_TYPES_H
#define IR_TYPES_H

#include "ir/target.h"

// In order of difficulty.
typedef enum {
  // Fits an i64.
  SHAPE_SCALAR,
  // Fits a slot in memory.
  SHAPE_WIDE,
  // Fits a slot whose size is a multiple of vscale.
  SHAPE_SCALABLE,
  // Cannot be copied: tokens, AMX tiles, target types and foreign pointers.
  SHAPE_OPAQUE,
} Shape;

Shape type_shape(const Target *target, LLVMTypeRef type);

int type_id(LLVMTypeRef type);
int type_sub_id(LLVMTypeRef type);

// In bytes, times vscale if it is scalable. LLVM-C's own queries abort on scalable types.
typedef struct {
  uint64_t bytes;
  bool is_scalable;
} TypeSize;

// Both are 0 for a type that has no size.
TypeSize type_store_size(const Target *target, LLVMTypeRef type);
TypeSize type_allocation_size(const Target *target, LLVMTypeRef type);

// Of a shape-scalar type.
unsigned type_bits(const Target *target, LLVMTypeRef type);

static inline bool type_is(LLVMTypeRef type, LLVMTypeKind kind) {
  return LLVMGetTypeKind(type) == kind;
}

static inline bool type_is_vector(LLVMTypeRef type) {
  return type_is(type, LLVMVectorTypeKind) || type_is(type, LLVMScalableVectorTypeKind);
}

#endif
