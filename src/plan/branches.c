#include "plan/branches.h"

#include "ir/attributes.h"
#include "ir/instructions.h"
#include "plan/case_ranges.h"
#include "plan/made_up.h"
#include "plan/tails.h"

static LLVMValueRef terminator_before(LLVMValueRef phi, unsigned way) {
  return LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, way));
}

// The value of && or ||, or its negation. Its operands are the branches.
static bool is_logical_value(LLVMValueRef value) {
  while (LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMXor &&
         LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
    value = LLVMGetOperand(value, 0);
  if (!LLVMIsAPHINode(value) || LLVMTypeOf(value) != LLVMInt1TypeInContext(ir_context_of(value)))
    return false;
  for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
    if (LLVMIsAConstantInt(LLVMGetIncomingValue(value, i)) &&
        instruction_is_choice(terminator_before(value, i)))
      return true;
  return false;
}

// To look at its result would keep the call from becoming a jump.
static bool may_be_tail_call(LLVMValueRef value) {
  if (!LLVMIsACallInst(value) || attribute_is_set(ir_function_of(value), ON_FUNCTION, "optnone") ||
      LLVMTypeOf(value) != LLVMGetReturnType(LLVMGlobalGetValueType(ir_function_of(value))))
    return false;
  Tail tail = {0};
  bool leads_to_return = tail_follow(value, &tail);
  tail_finish(&tail);
  return leads_to_return;
}

static LLVMValueRef last_operand(LLVMValueRef jump) {
  LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetSuccessor(jump, 0));
  for (unsigned i = 0; LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++)
    if (terminator_before(phi, i) == jump)
      return is_logical_value(phi) ? LLVMGetIncomingValue(phi, i) : NULL;
  return NULL;
}

static bool is_at_same_place(LLVMValueRef left, LLVMValueRef right) {
  return LLVMGetDebugLocLine(left) == LLVMGetDebugLocLine(right) &&
         LLVMGetDebugLocColumn(left) == LLVMGetDebugLocColumn(right);
}

static bool comes_before(LLVMValueRef left, LLVMValueRef right) {
  return LLVMGetDebugLocLine(left) != LLVMGetDebugLocLine(right)
             ? LLVMGetDebugLocLine(left) < LLVMGetDebugLocLine(right)
             : LLVMGetDebugLocColumn(left) <= LLVMGetDebugLocColumn(right);
}

enum { DEEPEST_CONDITION = 8 };

// The failure has the place of the macro's name, which comes before its condition. From an operand
// of && or ||, the way there leads through the later operands.
static bool is_of_assert(LLVMValueRef jump, unsigned depth) {
  for (unsigned i = 0; depth && !LLVMIsASwitchInst(jump) && i < LLVMGetNumSuccessors(jump); i++) {
    LLVMBasicBlockRef block = LLVMGetSuccessor(jump, i);
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    const char *name = LLVMGetBasicBlockName(block);
    if (string_equals(first_callee_in(block), "__assert_fail") && comes_before(last, jump))
      return true;
    if ((string_starts_with(name, "land.") || string_starts_with(name, "lor.")) &&
        is_of_assert(last, depth - 1))
      return true;
  }
  return false;
}

// Clang gives such a jump no place.
static bool follows_operand_of_assert(LLVMValueRef jump) {
  return is_of_assert(LLVMGetBasicBlockTerminator(LLVMGetSuccessor(jump, 0)), DEEPEST_CONDITION);
}

LLVMValueRef condition_without_jump(LLVMValueRef instruction) {
  LLVMValueRef condition = NULL;
  if (LLVMIsASelectInst(instruction) && string_starts_with(ir_name(instruction), "cond"))
    condition = LLVMGetOperand(instruction, 0);
  else if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction))
    condition = last_operand(instruction);
  if (condition && LLVMIsABranchInst(instruction) && follows_operand_of_assert(instruction))
    return NULL;
  return condition && !LLVMIsConstant(condition) &&
                 LLVMGetTypeKind(LLVMTypeOf(condition)) == LLVMIntegerTypeKind &&
                 !is_logical_value(condition) && !may_be_tail_call(condition)
             ? condition
             : NULL;
}

LLVMBasicBlockRef suspension_after(LLVMValueRef jump) {
  if (!LLVMIsABranchInst(jump) || !LLVMIsConditional(jump))
    return NULL;
  LLVMBasicBlockRef block = LLVMGetSuccessor(jump, 1);
  return string_equals(called_intrinsic(LLVMGetFirstInstruction(block)), "llvm.coro.save") ? block
                                                                                           : NULL;
}

static LLVMValueRef tested_value(LLVMValueRef choice) {
  LLVMValueRef value = LLVMGetOperand(choice, 0);
  return LLVMIsAICmpInst(value) || LLVMIsATruncInst(value) ? LLVMGetOperand(value, 0) : value;
}

// A Rust future begins with a test of its state, and panics in a loop if it has ended.
static bool resumes_future(LLVMValueRef choice) {
  for (unsigned i = 0; i < LLVMGetNumSuccessors(choice); i++) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetSuccessor(choice, i));
    if (LLVMIsABranchInst(first) && LLVMIsConditional(first) &&
        strstr(first_callee_in(LLVMGetSuccessor(first, 1)), "fn_resumed"))
      return true;
  }
  return false;
}

static bool is_of_coroutine(LLVMValueRef choice) {
  return resumes_future(choice) ||
         string_starts_with(called_intrinsic(tested_value(choice)), "llvm.coro.") ||
         suspension_after(choice);
}

// A check that fails ends the program, so no test is expected to take that way.
static bool is_check(LLVMValueRef choice) {
  static const char *const of_rust[] = {"panic_const",      "panic_bounds_check",
                                        "panic_misaligned", "panic_null_pointer",
                                        "panic_invalid",    "panicking13assert_failed"};
  bool is_of_rust = function_is_of_rust(ir_function_of(choice));
  for (unsigned i = 0; LLVMIsABranchInst(choice) && i < LLVMGetNumSuccessors(choice); i++) {
    const char *callee = first_callee_in(LLVMGetSuccessor(choice, i));
    if (is_of_rust ? name_has_one_of(callee, of_rust, COUNT_OF(of_rust))
                   : string_starts_with(callee, "__ubsan_handle_"))
      return true;
  }
  return is_of_assert(choice, DEEPEST_CONDITION);
}

static bool is_drop(LLVMValueRef instruction) {
  return instruction_is_call(instruction) &&
         strstr(ir_name(LLVMGetCalledValue(instruction)), "drop_in_place");
}

enum { DEEPEST_DROP = 3 };

// Rust tests whether a value is still there to drop, at the very place of the drop.
static bool guards_drop(LLVMValueRef choice, unsigned depth) {
  for (unsigned i = 0; depth && i < LLVMGetNumSuccessors(choice); i++)
    FOR_EACH_INSTRUCTION (instruction, LLVMGetSuccessor(choice, i)) {
      if (!is_at_same_place(instruction, choice))
        break;
      if (is_drop(instruction) ||
          (instruction_is_choice(instruction) && guards_drop(instruction, depth - 1)))
        return true;
    }
  return false;
}

bool instruction_is_of_drop(LLVMValueRef instruction) {
  enum { MOST_STEPS = 8 };
  LLVMValueRef later = function_is_of_rust(ir_function_of(instruction)) ? instruction : NULL;
  for (int i = 0; i < MOST_STEPS && later && is_at_same_place(later, instruction);
       i++, later = LLVMGetNextInstruction(later))
    if (instruction_is_call(later) || instruction_is_choice(later))
      return is_drop(later) || (instruction_is_choice(later) && guards_drop(later, DEEPEST_DROP));
  return false;
}

bool instruction_fails_rust_assertion(LLVMValueRef instruction) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
  if (!function_is_of_rust(ir_function_of(instruction)) ||
      !strstr(first_callee_in(block), "panicking"))
    return false;
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
    if (LLVMIsABranchInst(LLVMGetUser(use)) && LLVMIsConditional(LLVMGetUser(use)) &&
        LLVMGetDebugLocLine(instruction) < LLVMGetDebugLocLine(LLVMGetUser(use)))
      return true;
  return false;
}

// Clang names each block after what it is for, unless it is told to discard names.
static bool has_clang_names(LLVMValueRef function) {
  return string_equals(LLVMGetBasicBlockName(LLVMGetEntryBasicBlock(function)), "entry");
}

static bool leads_into_statement(LLVMValueRef choice) {
  static const char *const starts[] = {"if.", "land.", "lor.", "cond.true", "cond.false",
                                       "sw.", "for.",  "do.",  "while."};
  LLVMValueRef tested = tested_value(choice);
  const char *variable = LLVMIsALoadInst(tested) ? ir_name(LLVMGetOperand(tested, 0)) : "";
  if ((string_starts_with(variable, "cleanup.") && !string_starts_with(variable, "cleanup.addr")) ||
      string_starts_with(variable, ".omp."))
    return false;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(choice); i++)
    FOR_EACH_IN_ARRAY (start, starts)
      if (string_starts_with(LLVMGetBasicBlockName(LLVMGetSuccessor(choice, i)), *start))
        return true;
  return false;
}

bool branch_is_in_source(LLVMValueRef choice) {
  LLVMValueRef function = ir_function_of(choice), condition = LLVMGetOperand(choice, 0);
  if (LLVMIsConstant(condition) || is_logical_value(condition) || is_of_coroutine(choice) ||
      is_check(choice))
    return false;
  if (function_is_of_rust(function))
    return !guards_drop(choice, DEEPEST_DROP);
  return !has_clang_names(function) || leads_into_statement(choice);
}

// An expression begins with its first operand. A call's may be a default argument, from elsewhere.
static LLVMValueRef beginning_of(LLVMValueRef value, LLVMBasicBlockRef block) {
  LLVMValueRef first = NULL;
  while (LLVMIsAInstruction(value) && !LLVMIsAPHINode(value) && !LLVMIsAAllocaInst(value) &&
         (LLVMGetInstructionParent(value) == block || LLVMIsAInvokeInst(value))) {
    first = LLVMGetDebugLocLine(value) ? value : first;
    if (instruction_is_call(value) || !ir_operand_count(value))
      break;
    value = LLVMGetOperand(value, 0);
  }
  return first;
}

// Clang gives the jump the place of the && that follows, or of the whole statement.
LLVMValueRef branch_beginning(LLVMValueRef branch) {
  if (block_tests_case_range(LLVMGetInstructionParent(branch)))
    branch = switch_before_case_range(LLVMGetInstructionParent(branch));
  LLVMValueRef condition =
      instruction_is_choice(branch) ? LLVMGetOperand(branch, 0) : condition_without_jump(branch);
  LLVMValueRef first = function_is_of_rust(ir_function_of(branch))
                           ? NULL
                           : beginning_of(condition, LLVMGetInstructionParent(branch));
  return first ? first : branch;
}
