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

// The expressions by which a variable is the value itself.
typedef struct {
  LLVMMetadataRef on_host, on_amdgpu;
} Plain;

static Plain plain_expressions(LLVMValueRef function) {
  enum { CONSTANT = 0x10, PRIVATE_SPACE = 1, SWAP = 0x16, IN_ADDRESS_SPACE = 0x18 };
  uint64_t operations[] = {CONSTANT, PRIVATE_SPACE, SWAP, IN_ADDRESS_SPACE};
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(LLVMGetGlobalParent(function));
  Plain plain = {LLVMDIBuilderCreateExpression(builder, NULL, 0),
                 LLVMDIBuilderCreateExpression(builder, operations, COUNT_OF(operations))};
  LLVMDisposeDIBuilder(builder);
  return plain;
}

#if LLVM_VERSION_MAJOR >= 22

// The address in an assignment's record cannot be read, but the first one follows its alloca.
static DebugBinding binding_of(LLVMDbgRecordRef record, LLVMValueRef next, Plain plain) {
  DebugBinding binding = {
      LLVMMetadataAsValue(ir_context_of(next), LLVMDbgVariableRecordGetVariable(record)), NULL,
      true};
  LLVMValueRef previous = LLVMGetPreviousInstruction(next);
  LLVMMetadataRef expression = LLVMDbgVariableRecordGetExpression(record);
  if (expression != plain.on_host && expression != plain.on_amdgpu)
    return binding;
  if (LLVMDbgRecordGetKind(record) == LLVMDbgRecordAssign && previous &&
      LLVMIsAAllocaInst(previous)) {
    binding.value = previous;
  } else {
    binding.value = LLVMDbgVariableRecordGetValue(record, 0);
    binding.is_address = LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare;
  }
  return binding;
}

void ir_collect_debug_bindings(LLVMValueRef function, DebugBindings *bindings) {
  Plain plain = plain_expressions(function);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
           record = LLVMGetNextDbgRecord(record))
        if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordLabel)
          vector_push(bindings, binding_of(record, instruction, plain));
}

LLVMValueRef ir_case_value(LLVMValueRef choice, unsigned successor) {
  return LLVMGetSwitchCaseValue(choice, successor);
}

#else

static LLVMValueRef value_within(LLVMValueRef wrapper) {
  LLVMValueRef value = NULL;
  if (LLVMIsAValueAsMetadata(wrapper))
    LLVMGetMDNodeOperands(wrapper, &value);
  return value;
}

// Records cannot be read here, but they can be turned into calls and back.
void ir_collect_debug_bindings(LLVMValueRef function, DebugBindings *bindings) {
  enum { VALUE, VARIABLE, EXPRESSION, ASSIGNED_ADDRESS = 4 };
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  Plain plain = plain_expressions(function);
  LLVMSetIsNewDbgInfoFormat(module, false);
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (call, block) {
      if (!LLVMIsADbgVariableIntrinsic(call))
        continue;
      bool is_assignment = LLVMGetNumArgOperands(call) > ASSIGNED_ADDRESS;
      bool is_plain = LLVMValueAsMetadata(LLVMGetOperand(call, EXPRESSION)) == plain.on_host;
      LLVMValueRef value =
          value_within(LLVMGetOperand(call, is_assignment ? ASSIGNED_ADDRESS : VALUE));
      vector_push(bindings, (DebugBinding){LLVMGetOperand(call, VARIABLE), is_plain ? value : NULL,
                                           is_assignment || LLVMIsADbgDeclareInst(call)});
    }
  LLVMSetIsNewDbgInfoFormat(module, true);
}

LLVMValueRef ir_case_value(LLVMValueRef choice, unsigned successor) {
  return LLVMGetOperand(choice, 2 * successor);
}

#endif

unsigned ir_base_type_position(void) {
  return LLVM_VERSION_MAJOR >= 21 ? 5 : 3;
}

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
