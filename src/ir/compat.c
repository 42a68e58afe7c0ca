#include "ir/compat.h"

#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

unsigned ir_llvm_major_version(void) {
  return LLVM_VERSION_MAJOR;
}

LLVMModuleRef ir_parse(LLVMContextRef context, const char *name, const char *bytes, size_t length,
                       char **message) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, length, name, true);
  LLVMModuleRef module = NULL;
#if LLVM_VERSION_MAJOR >= 22
  LLVMParseIRInContext2(context, buffer, &module, message);
  LLVMDisposeMemoryBuffer(buffer);
#else
  LLVMParseIRInContext(context, buffer, &module, message);
#endif
  return module;
}

#if LLVM_VERSION_MAJOR >= 21

bool ir_has_same_sign(LLVMValueRef icmp) {
  return LLVMGetICmpSameSign(icmp);
}

void ir_drop_same_sign(LLVMValueRef icmp) {
  LLVMSetICmpSameSign(icmp, false);
}

#else

bool ir_has_same_sign(LLVMValueRef icmp) {
  (void)icmp;
  return false;
}

void ir_drop_same_sign(LLVMValueRef icmp) {
  (void)icmp;
}

#endif

#if LLVM_VERSION_MAJOR >= 22

void ir_collect_debug_variables(LLVMValueRef function, Values *variables) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
           record = LLVMGetNextDbgRecord(record))
        if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordLabel)
          vector_push(variables, LLVMMetadataAsValue(ir_context_of(function),
                                                     LLVMDbgVariableRecordGetVariable(record)));
}

#else

// Records cannot be read here, but they can be turned into calls and back.
void ir_collect_debug_variables(LLVMValueRef function, Values *variables) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMSetIsNewDbgInfoFormat(module, false);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMIsADbgVariableIntrinsic(instruction))
        vector_push(variables, LLVMGetOperand(instruction, 1));
  LLVMSetIsNewDbgInfoFormat(module, true);
}

#endif

LLVMValueRef ir_build_relaxed_add(LLVMBuilderRef builder, LLVMValueRef address, LLVMValueRef amount,
                                  const char *scope) {
  LLVMValueRef add =
      LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpAdd, address, amount,
                         LLVMAtomicOrderingMonotonic, string_equals(scope, "singlethread"));
#if LLVM_VERSION_MAJOR >= 20
  LLVMSetAtomicSyncScopeID(add, LLVMGetSyncScopeID(ir_context_of(add), scope, strlen(scope)));
#endif
  return add;
}
