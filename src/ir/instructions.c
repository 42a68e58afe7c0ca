#include "ir/instructions.h"

#include "abi/openmp_names.h"
#include "catalog/numbers.h"
#include "ir/attributes.h"
#include "ir/types.h"

#include <instrumentor/runtime.h>

int instruction_opcode(LLVMValueRef instruction) {
#define OPCODE(Llvm, OURS) [LLVM##Llvm] = INSTRUMENTOR_OPCODE_##OURS
  // clang-format off
  static const uint8_t numbers[] = {
      OPCODE(FNeg, FNEG), OPCODE(Add, ADD), OPCODE(FAdd, FADD), OPCODE(Sub, SUB),
      OPCODE(FSub, FSUB), OPCODE(Mul, MUL), OPCODE(FMul, FMUL), OPCODE(UDiv, UDIV),
      OPCODE(SDiv, SDIV), OPCODE(FDiv, FDIV), OPCODE(URem, UREM), OPCODE(SRem, SREM),
      OPCODE(FRem, FREM), OPCODE(Shl, SHL), OPCODE(LShr, LSHR), OPCODE(AShr, ASHR),
      OPCODE(And, AND), OPCODE(Or, OR), OPCODE(Xor, XOR), OPCODE(Trunc, TRUNC), OPCODE(ZExt, ZEXT),
      OPCODE(SExt, SEXT), OPCODE(FPToUI, FPTOUI), OPCODE(FPToSI, FPTOSI), OPCODE(UIToFP, UITOFP),
      OPCODE(SIToFP, SITOFP), OPCODE(FPTrunc, FPTRUNC), OPCODE(FPExt, FPEXT),
      OPCODE(PtrToInt, PTRTOINT), OPCODE(IntToPtr, INTTOPTR), OPCODE(BitCast, BITCAST),
      OPCODE(AddrSpaceCast, ADDRSPACECAST), OPCODE(ICmp, ICMP), OPCODE(FCmp, FCMP)};
  // clang-format on
#undef OPCODE
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode < COUNT_OF(numbers) ? numbers[opcode] : 0;
}

int instruction_predicate(LLVMValueRef comparison) {
  return LLVMIsAICmpInst(comparison) ? (int)LLVMGetICmpPredicate(comparison)
                                     : (int)LLVMGetFCmpPredicate(comparison);
}

// For what LLVM-C does not expose. Printing an instruction in place numbers its whole function,
// so this prints a copy that refers to nothing, in a module of its own.
static char *spell(LLVMValueRef instruction) {
  LLVMContextRef context = ir_context_of(instruction);
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMValueRef function =
      LLVMAddFunction(module, "", LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMValueRef copy = LLVMInstructionClone(instruction);
  for (unsigned i = 0; i < ir_operand_count(copy); i++)
    LLVMSetOperand(copy, i, LLVMGetPoison(LLVMTypeOf(LLVMGetOperand(copy, i))));
  LLVMInstructionSetDebugLoc(copy, NULL);
  LLVMInsertIntoBuilder(builder, copy);
  char *spelling = LLVMPrintValueToString(copy);
  LLVMDisposeBuilder(builder);
  LLVMDisposeModule(module);
  return spelling;
}

// The number that `list` gives the word at `start`.
static int number_of_word(const NumberList *list, const char *start, int otherwise) {
  char *word = string_copy_bytes(start, strcspn(start, " \""));
  const Number *number = number_find(list, word);
  free(word);
  return number ? number->value : otherwise;
}

LLVMValueRef accessed_address(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMAtomicRMW
             ? LLVMGetOperand(instruction, opcode == LLVMStore)
             : NULL;
}

int access_ordering(LLVMValueRef access) {
  return (int)(LLVMIsAAtomicCmpXchgInst(access) ? LLVMGetCmpXchgSuccessOrdering(access)
                                                : LLVMGetOrdering(access));
}

// LLVM's own ids depend on the order in which a context met the scopes.
int access_sync_scope(LLVMValueRef access) {
  int scope = INSTRUMENTOR_SCOPE_SYSTEM;
  if (access_ordering(access) == INSTRUMENTOR_ORDERING_NONE)
    return scope;
  char *spelling = spell(access);
  const char *clause = strstr(spelling, " syncscope(\"");
  if (clause)
    scope = number_of_word(&sync_scopes, strchr(clause, '"') + 1, INSTRUMENTOR_SCOPE_OTHER);
  LLVMDisposeMessage(spelling);
  return scope;
}

int atomicrmw_operation(LLVMValueRef atomicrmw) {
  char *spelling = spell(atomicrmw);
  const char *start = LLVMGetVolatile(atomicrmw) ? "atomicrmw volatile " : "atomicrmw ";
  int operation = number_of_word(&atomic_operations, strstr(spelling, start) + strlen(start), -1);
  LLVMDisposeMessage(spelling);
  return operation;
}

bool value_is_swifterror(LLVMValueRef value) {
  if (LLVMIsAArgument(value)) {
    LLVMValueRef function = LLVMGetParamParent(value);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
      if (LLVMGetParam(function, i) == value)
        return attribute_is_set(function, ON_PARAMETER(i), "swifterror");
  }
  if (!LLVMIsAAllocaInst(value) || !type_is(LLVMGetAllocatedType(value), LLVMPointerTypeKind))
    return false;
  char *spelling = spell(value);
  bool found = strstr(spelling, " swifterror ");
  LLVMDisposeMessage(spelling);
  return found;
}

// The flag cannot be read, but such a block is always a call's last argument.
bool alloca_is_inalloca(LLVMValueRef alloca) {
  FOR_EACH_USE (use, alloca) {
    LLVMValueRef user = LLVMGetUser(use);
    unsigned count = instruction_is_call(user) ? LLVMGetNumArgOperands(user) : 0;
    if (count && LLVMGetOperand(user, count - 1) == alloca &&
        attribute_is_set(user, ON_PARAMETER(count - 1), "inalloca"))
      return true;
  }
  return false;
}

bool instruction_is_call(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode == LLVMCall || opcode == LLVMInvoke;
}

bool use_is_callee(LLVMUseRef use) {
  LLVMValueRef user = LLVMGetUser(use);
  return instruction_is_call(user) && LLVMGetOperandUse(user, ir_operand_count(user) - 1) == use;
}

const char *called_intrinsic(LLVMValueRef value) {
  LLVMValueRef callee = instruction_is_call(value) ? LLVMGetCalledValue(value) : NULL;
  const char *name = callee && LLVMIsAFunction(callee) ? ir_name(callee) : "";
  return string_starts_with(name, "llvm.") ? name : "";
}

// Under these conventions, a tail call right before its ret is guaranteed to be a jump.
static bool is_tail_call_by_convention(LLVMValueRef call) {
  enum { TAILCC = 18, SWIFTTAILCC = 20 };
  unsigned convention = LLVMGetInstructionCallConv(call);
  if ((convention != TAILCC && convention != SWIFTTAILCC) || !LLVMIsTailCall(call))
    return false;
  LLVMValueRef exit = LLVMIsAReturnInst(LLVMGetNextInstruction(call));
  return exit && (!ir_operand_count(exit) || LLVMGetOperand(exit, 0) == call);
}

bool call_must_precede_return(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) &&
         (LLVMGetTailCallKind(instruction) == LLVMTailCallKindMustTail ||
          is_tail_call_by_convention(instruction) ||
          string_starts_with(called_intrinsic(instruction), "llvm.experimental.deoptimize"));
}

static bool intrinsic_is_marker(const char *name) {
  // clang-format off
  static const char *const families[] = {
      "lifetime.", "dbg.", "assume", "invariant.", "launder.", "strip.invariant", "donothing",
      "sideeffect", "expect", "annotation", "var.annotation", "ptr.annotation", "codeview.",
      "objectsize", "is.constant", "fake.use", "ssa.copy", "pseudoprobe", "instrprof.", "allow.",
      "threadlocal.address", "coro.", "eh.", "seh.", "x86.seh.", "wasm.get.", "wasm.landingpad.",
      "localescape", "localrecover", "stackprotector", "gcroot", "call.preallocated.", "type.",
      "public.type.test", "preserve.", "icall.branch.funnel", "callbr.landingpad",
      "init.trampoline", "objc.clang.arc.", "experimental.noalias.", "experimental.convergence.",
      "experimental.gc.", "experimental.widenable.", "experimental.stackmap",
      "experimental.patchpoint", "amdgcn.cs.chain", "amdgcn.init.", "amdgcn.unreachable",
      "nvvm.texsurf."};
  // clang-format on
  if (!*name)
    return false;
  name += strlen("llvm.");
  FOR_EACH_IN_ARRAY (family, families)
    if (**family == *name && string_starts_with(name, *family))
      return true;
  return false;
}

bool function_is_compile_time_query(LLVMValueRef function) {
  const char *name = ir_name(function);
  return string_starts_with(name, "llvm.is.constant.") ||
         string_starts_with(name, "__nvvm_reflect") || string_equals(name, "llvm.nvvm.reflect");
}

bool call_is_marker(LLVMValueRef instruction) {
  LLVMValueRef callee =
      instruction_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && (intrinsic_is_marker(called_intrinsic(instruction)) ||
                    function_is_compile_time_query(callee));
}

bool intrinsic_is_for_target(const char *name) {
  const char *start = *name ? name + strlen("llvm.") : name;
  char *family = string_copy_bytes(start, strcspn(start, "."));
  bool found = string_is_one_of(family, "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc "
                                        "r600 riscv s390 spv ve wasm x86 xcore");
  free(family);
  return found;
}

LLVMValueRef call_build_again(LLVMBuilderRef builder, LLVMValueRef call, LLVMBasicBlockRef normal,
                              LLVMBasicBlockRef unwind) {
  unsigned count = LLVMGetNumArgOperands(call), bundle_count = LLVMGetNumOperandBundles(call);
  LLVMValueRef *arguments = allocate(count, sizeof *arguments);
  LLVMOperandBundleRef *bundles = allocate(bundle_count, sizeof *bundles);
  for (unsigned i = 0; i < count; i++)
    arguments[i] = LLVMGetOperand(call, i);
  for (unsigned i = 0; i < bundle_count; i++)
    bundles[i] = LLVMGetOperandBundleAtIndex(call, i);
  LLVMTypeRef type = LLVMGetCalledFunctionType(call);
  LLVMValueRef callee = LLVMGetCalledValue(call), again;
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(call));
  if (normal) {
    again = LLVMBuildInvokeWithOperandBundles(builder, type, callee, arguments, count, normal,
                                              unwind, bundles, bundle_count, "");
  } else {
    again = LLVMBuildCallWithOperandBundles(builder, type, callee, arguments, count, bundles,
                                            bundle_count, "");
    LLVMSetTailCallKind(again, LLVMGetTailCallKind(call));
  }
  LLVMSetInstructionCallConv(again, LLVMGetInstructionCallConv(call));
  attributes_copy_all(call, again);
  for (unsigned i = 0; i < bundle_count; i++)
    LLVMDisposeOperandBundle(bundles[i]);
  free(bundles);
  free(arguments);
  return again;
}

void instruction_move(LLVMBuilderRef builder, LLVMValueRef instruction) {
  char *name = string_copy(ir_name(instruction));
  LLVMInstructionRemoveFromParent(instruction);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
  LLVMInsertIntoBuilderWithName(builder, instruction, name);
  free(name);
}

void instruction_supersede(LLVMValueRef instruction, LLVMValueRef successor) {
  char *name = string_copy(ir_name(instruction));
  size_t count = 0;
  LLVMValueMetadataEntry *entries =
      LLVMInstructionGetAllMetadataOtherThanDebugLoc(instruction, &count);
  for (unsigned i = 0; i < count && LLVMIsAInstruction(successor); i++)
    LLVMSetMetadata(successor, LLVMValueMetadataEntriesGetKind(entries, i),
                    LLVMMetadataAsValue(ir_context_of(successor),
                                        LLVMValueMetadataEntriesGetMetadata(entries, i)));
  LLVMDisposeValueMetadataEntries(entries);
  LLVMReplaceAllUsesWith(instruction, successor);
  LLVMInstructionEraseFromParent(instruction);
  ir_set_name(successor, name);
  free(name);
}

LLVMValueRef build_assembly(LLVMBuilderRef builder, LLVMTypeRef type, const char *code,
                            const char *constraints, bool has_effects, LLVMValueRef *operands) {
  LLVMValueRef assembly =
      LLVMGetInlineAsm(type, code, strlen(code), constraints, strlen(constraints), has_effects,
                       false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(builder, type, assembly, operands, LLVMCountParamTypes(type), "");
}

LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef overload,
                             LLVMValueRef *arguments, unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
      module, LLVMLookupIntrinsicID(name, strlen(name)), &overload, overload != NULL);
  LLVMTypeRef type = LLVMGlobalGetValueType(callee);
  // Before LLVM 22 the lifetime markers start with a size, where -1 means the whole object.
  if (count == 1 && LLVMCountParamTypes(type) == 2) {
    LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    return LLVMBuildCall2(builder, type, callee,
                          (LLVMValueRef[]){LLVMConstAllOnes(i64), arguments[0]}, 2, "");
  }
  return LLVMBuildCall2(builder, type, callee, arguments, count, "");
}

bool call_ends_block(LLVMValueRef instruction) {
  return LLVMIsAInvokeInst(instruction) || LLVMIsACallBrInst(instruction) ||
         call_must_precede_return(instruction) ||
         string_starts_with(called_intrinsic(instruction), "llvm.coro.suspend");
}

void builder_go_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction),
                  subprogram = LLVMGetSubprogram(ir_function_of(instruction));
  if (!location && subprogram)
    location = LLVMDIBuilderCreateDebugLocation(ir_context_of(instruction), 0, 0, subprogram, NULL);
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMSetCurrentDebugLocation2(builder, location);
}

LLVMBasicBlockRef build_if(LLVMBuilderRef builder, LLVMValueRef condition) {
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
  LLVMContextRef context = ir_context_of(function);
  LLVMBasicBlockRef holds = LLVMAppendBasicBlockInContext(context, function, ""),
                    fails = LLVMAppendBasicBlockInContext(context, function, "");
  LLVMBuildCondBr(builder, condition, holds, fails);
  LLVMPositionBuilderAtEnd(builder, holds);
  return fails;
}

void branch_expect_first(LLVMValueRef branch) {
  enum { ODDS = 1 << 20 };
  LLVMContextRef context = ir_context_of(branch);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMMetadataRef operands[] = {
      LLVMMDStringInContext2(context, "branch_weights", strlen("branch_weights")),
      LLVMValueAsMetadata(LLVMConstInt(i32, ODDS, false)),
      LLVMValueAsMetadata(LLVMConstInt(i32, 1, false))};
  LLVMSetMetadata(
      branch, LLVMGetMDKindIDInContext(context, "prof", strlen("prof")),
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, operands, COUNT_OF(operands))));
}

bool instruction_only_computes(LLVMValueRef value) {
  static const char *const maths[] = {"llvm.abs.", "llvm.fabs.", "llvm.fmuladd.", "llvm.sqrt."};
  FOR_EACH_IN_ARRAY (start, maths)
    if (string_starts_with(called_intrinsic(value), *start))
      return true;
  return LLVMIsALoadInst(value) || LLVMIsACastInst(value) || LLVMIsAUnaryOperator(value) ||
         LLVMIsABinaryOperator(value) || LLVMIsAGetElementPtrInst(value);
}

bool instruction_is_choice(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode == LLVMSwitch || (opcode == LLVMBr && LLVMIsConditional(instruction));
}

bool value_is_gep(LLVMValueRef value) {
  return LLVMIsAGetElementPtrInst(value) ||
         (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

bool gep_add_offset(const Target *target, LLVMValueRef gep, uint64_t *offset) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  bool is_exact = true;
  for (unsigned i = 1; i < ir_operand_count(gep); i++) {
    LLVMValueRef index = LLVMGetOperand(gep, i);
    bool is_constant = LLVMIsAConstantInt(index) &&
                       type_is(LLVMTypeOf(index), LLVMIntegerTypeKind) &&
                       LLVMGetIntTypeWidth(LLVMTypeOf(index)) <= 64;
    uint64_t steps = is_constant ? (uint64_t)LLVMConstIntGetSExtValue(index) : 0;
    is_exact &= is_constant;
    if (i > 1 && type_is(type, LLVMStructTypeKind)) {
      if (!is_constant || type_allocation_size(target, type).is_scalable)
        return false;
      *offset += LLVMOffsetOfElement(target->layout, type, (unsigned)steps);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)steps);
      continue;
    }
    type = i > 1 ? LLVMGetElementType(type) : type;
    TypeSize size = type_allocation_size(target, type);
    is_exact &= !size.is_scalable;
    *offset += steps * size.bytes;
  }
  return is_exact;
}

bool is_lifetime_marker(LLVMValueRef value) {
  return string_starts_with(called_intrinsic(value), "llvm.lifetime.");
}

LLVMValueRef lifetime_variable(LLVMValueRef marker) {
  return LLVMGetOperand(marker, LLVMGetNumArgOperands(marker) - 1);
}

bool parameter_is_packed(const Target *target, LLVMValueRef holder, unsigned position) {
  LLVMTypeRef type = LLVMTypeOf(LLVMIsAFunction(holder) ? LLVMGetParam(holder, position)
                                                        : LLVMGetOperand(holder, position));
  return type_shape(target, type) <= SHAPE_WIDE &&
         !(type_is(type, LLVMPointerTypeKind) &&
           attribute_is_set(holder, ON_PARAMETER(position), "swifterror"));
}

static unsigned loop_notes_kind(LLVMValueRef jump) {
  return LLVMGetMDKindIDInContext(ir_context_of(jump), "llvm.loop", strlen("llvm.loop"));
}

LLVMValueRef instruction_loop_notes(LLVMValueRef jump) {
  return LLVMGetMetadata(jump, loop_notes_kind(jump));
}

void instruction_move_loop_notes(LLVMValueRef from, LLVMValueRef to) {
  LLVMSetMetadata(to, loop_notes_kind(to), instruction_loop_notes(from));
  LLVMSetMetadata(from, loop_notes_kind(from), NULL);
}

bool function_is_kernel(LLVMValueRef function) {
  unsigned convention = LLVMGetFunctionCallConv(function);
  // On a CPU, that of an OpenMP target region is a plain function.
  return convention == LLVMPTXKernelCallConv || convention == LLVMAMDGPUKERNELCallConv ||
         (LLVMGetVisibility(function) == LLVMProtectedVisibility &&
          string_starts_with(ir_name(function), TARGET_REGION_START));
}

bool function_is_only_called(LLVMValueRef function) {
  FOR_EACH_USE (use, function)
    if (!use_is_callee(use))
      return false;
  return true;
}
