#include "emit/moved_globals.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static bool has_alias(LLVMValueRef constant) {
  FOR_EACH_USE (use, constant) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGlobalAlias(user) || (LLVMIsAConstantExpr(user) && has_alias(user)))
      return true;
  }
  return false;
}

const char *moved_global_obstacle(const Target *target, LLVMValueRef variable) {
  const char *section = LLVMGetSection(variable);
  if (LLVMIsThreadLocal(variable))
    return "its address is not replaced: it is thread-local";
  if (target_is_workgroup_space(target, ir_address_space(variable)))
    return "its address is not replaced: it is in work-group memory";
  if (section && *section)
    return "its address is not replaced: it is in a named section";
  if (LLVMGetDLLStorageClass(variable) != LLVMDefaultStorageClass)
    return "its address is not replaced: it crosses a DLL boundary";
  if (has_alias(variable))
    return "its address is not replaced: it has an alias";
  return NULL;
}

LLVMValueRef moved_global_holder(Emitter *emitter, LLVMValueRef variable) {
  LLVMValueRef holder = map_get(&emitter->address_holders, variable);
  if (holder)
    return holder;
  holder = LLVMAddGlobal(emitter->module, LLVMTypeOf(variable), "");
  global_rename(emitter->target, holder, "%sshadow.%s", emitter->prefix, ir_name(variable));
  LLVMSetInitializer(holder, variable);
  if (global_is_local(variable) || !*ir_name(variable)) {
    LLVMSetLinkage(holder, LLVMInternalLinkage);
  } else {
    global_make_mergeable(emitter->target, holder, LLVMWeakAnyLinkage);
    LLVMSetVisibility(holder, LLVMGetVisibility(variable));
  }
  map_put(&emitter->address_holders, variable, holder);
  return holder;
}

static bool is_compound(LLVMValueRef value) {
  LLVMValueKind kind = LLVMGetValueKind(value);
  return kind == LLVMConstantExprValueKind || kind == LLVMConstantArrayValueKind ||
         kind == LLVMConstantStructValueKind || kind == LLVMConstantVectorValueKind;
}

static bool mentions_moved(Emitter *emitter, LLVMValueRef value) {
  if (!is_compound(value))
    return LLVMIsAGlobalVariable(value) && map_get(&emitter->address_holders, value);
  void *answer = map_get(&emitter->moved_mentions, value);
  if (!answer) {
    answer = emitter;
    for (unsigned i = 0; i < ir_operand_count(value); i++)
      if (mentions_moved(emitter, LLVMGetOperand(value, i)))
        answer = value;
    map_put(&emitter->moved_mentions, value, answer);
  }
  return answer == value;
}

// At least one operand is an instruction, so the builder cannot fold the expression back.
static LLVMValueRef build_expression(LLVMBuilderRef builder, LLVMValueRef expression,
                                     const Values *operands) {
  LLVMValueRef *items = operands->items;
  LLVMOpcode opcode = LLVMGetConstOpcode(expression);
  switch (opcode) {
  case LLVMGetElementPtr:
    return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(expression), items[0], items + 1,
                         (unsigned)operands->count - 1, "");
  case LLVMExtractElement:
    return LLVMBuildExtractElement(builder, items[0], items[1], "");
  case LLVMInsertElement:
    return LLVMBuildInsertElement(builder, items[0], items[1], items[2], "");
  case LLVMShuffleVector: // A splat is the only shuffle that stays an expression.
    return LLVMBuildShuffleVector(
        builder, items[0], items[1],
        LLVMConstNull(LLVMScalableVectorType(LLVMInt32TypeInContext(ir_context_of(expression)),
                                             LLVMGetVectorSize(LLVMTypeOf(expression)))),
        "");
  default:
    return operands->count == 1
               ? LLVMBuildCast(builder, opcode, items[0], LLVMTypeOf(expression), "")
               : LLVMBuildBinOp(builder, opcode, items[0], items[1], "");
  }
}

static LLVMValueRef build_aggregate(const Emitter *emitter, LLVMTypeRef type, const Values *parts) {
  LLVMValueRef whole = LLVMGetPoison(type);
  for (unsigned i = 0; i < parts->count; i++)
    whole = type_is_vector(type)
                ? LLVMBuildInsertElement(emitter->builder, whole, parts->items[i],
                                         LLVMConstInt(emitter->i32, i, false), "")
                : LLVMBuildInsertValue(emitter->builder, whole, parts->items[i], i, "");
  return whole;
}

LLVMValueRef moved_globals_rebuild(Emitter *emitter, LLVMValueRef constant) {
  if (!mentions_moved(emitter, constant))
    return constant;
  if (!is_compound(constant)) {
    LLVMValueRef address = LLVMBuildLoad2(emitter->builder, LLVMTypeOf(constant),
                                          moved_global_holder(emitter, constant), "");
    mark_instruction(emitter->ours, address);
    return address;
  }
  Values parts = {0};
  unsigned count = ir_operand_count(constant), i = 0;
  do
    vector_push(&parts, moved_globals_rebuild(emitter, LLVMGetOperand(constant, i)));
  while (++i < count);
  LLVMValueRef rebuilt = LLVMIsAConstantExpr(constant)
                             ? build_expression(emitter->builder, constant, &parts)
                             : build_aggregate(emitter, LLVMTypeOf(constant), &parts);
  vector_finish(&parts);
  return rebuilt;
}

// Whether the constraint of this operand lets it be in a register or in memory.
static bool assembly_takes_any_value(LLVMValueRef assembly, unsigned operand) {
  size_t length;
  Strings constraints = strings_split(LLVMGetInlineAsmConstraintString(assembly, &length), ",");
  bool takes_any = false;
  unsigned position = 0;
  FOR_EACH (item, &constraints) {
    const char *constraint = *item;
    bool is_indirect = strchr(constraint, '*');
    if ((!strchr("=~!", *constraint) || is_indirect) && position++ == operand)
      takes_any = is_indirect || *constraint == '{' || strpbrk(constraint, "rq0123456789");
  }
  strings_finish(&constraints);
  return takes_any;
}

static bool must_stay_constant(LLVMValueRef instruction, unsigned operand) {
  if (LLVMIsALandingPadInst(instruction) || LLVMIsAFuncletPadInst(instruction))
    return true;
  if (!instruction_is_call(instruction) && !LLVMIsACallBrInst(instruction))
    return false;
  if (operand >= LLVMGetNumArgOperands(instruction))
    return true;
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  if (LLVMIsAInlineAsm(callee))
    return !assembly_takes_any_value(callee, operand);
  const char *intrinsic = called_intrinsic(instruction);
  // These two return the pointer that the program goes on with.
  if (string_starts_with(intrinsic, "llvm.ptr.annotation") || strstr(intrinsic, ".invariant.group"))
    return operand > 0;
  return call_is_marker(instruction);
}

// A PHI's value is computed at the end of its block, once however many edges lead from there.
static void redirect_phi(Emitter *emitter, LLVMValueRef phi) {
  Map from_block = {0};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef incoming = LLVMGetIncomingValue(phi, i);
    if (!mentions_moved(emitter, incoming))
      continue;
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    if (!map_get(&from_block, block)) {
      LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
      if (LLVMIsACatchSwitchInst(end))
        end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir_function_of(phi)));
      LLVMPositionBuilderBefore(emitter->builder, end);
      map_put(&from_block, block, moved_globals_rebuild(emitter, incoming));
    }
    LLVMSetOperand(phi, i, map_get(&from_block, block));
  }
  map_finish(&from_block);
}

void moved_globals_redirect(Emitter *emitter, LLVMValueRef instruction) {
  if (LLVMIsAPHINode(instruction)) {
    redirect_phi(emitter, instruction);
    return;
  }
  for (unsigned i = 0, count = ir_operand_count(instruction); i < count; i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    if (mentions_moved(emitter, operand) && !must_stay_constant(instruction, i)) {
      LLVMPositionBuilderBefore(emitter->builder, instruction);
      LLVMSetOperand(instruction, i, moved_globals_rebuild(emitter, operand));
    }
  }
}
