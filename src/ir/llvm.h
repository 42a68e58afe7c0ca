// LLVM-C, and the small conveniences that it lacks.
#ifndef IR_LLVM_H
#define IR_LLVM_H

#include "support/text.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

typedef VECTOR(LLVMValueRef) Values;
typedef VECTOR(LLVMBasicBlockRef) Blocks;

// The current element may be moved or erased: the next is fetched first.
#define IR_FOR_EACH(Type, item, first, next)                                                       \
  for (Type item = (first), item##_next_; item && (item##_next_ = next(item), true);               \
       item = item##_next_)

#define FOR_EACH_FUNCTION(function, module)                                                        \
  IR_FOR_EACH(LLVMValueRef, function, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define FOR_EACH_GLOBAL(global, module)                                                            \
  IR_FOR_EACH(LLVMValueRef, global, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define FOR_EACH_BLOCK(block, function)                                                            \
  IR_FOR_EACH(LLVMBasicBlockRef, block, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define FOR_EACH_INSTRUCTION(instruction, block)                                                   \
  IR_FOR_EACH(LLVMValueRef, instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define FOR_EACH_USE(use, value)                                                                   \
  IR_FOR_EACH(LLVMUseRef, use, LLVMGetFirstUse(value), LLVMGetNextUse)

// Empty if the value has none.
static inline const char *ir_name(LLVMValueRef value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

static inline void ir_set_name(LLVMValueRef value, const char *name) {
  LLVMSetValueName2(value, name, strlen(name));
}

static inline LLVMContextRef ir_context_of(LLVMValueRef value) {
  return LLVMGetTypeContext(LLVMTypeOf(value));
}

static inline LLVMValueRef ir_function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static inline unsigned ir_address_space(LLVMValueRef pointer) {
  return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

static inline unsigned ir_operand_count(LLVMValueRef user) {
  return (unsigned)LLVMGetNumOperands(user);
}

// Null unless the value has just one use.
static inline LLVMValueRef ir_only_user(LLVMValueRef value) {
  LLVMUseRef use = LLVMGetFirstUse(value);
  return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

static inline const char *ir_source_name(LLVMModuleRef module) {
  size_t length;
  return LLVMGetSourceFileName(module, &length);
}

#endif
