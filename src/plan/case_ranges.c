#include "plan/case_ranges.h"

#include "ir/compat.h"

bool block_tests_case_range(LLVMBasicBlockRef block) {
  return string_starts_with(LLVMGetBasicBlockName(block), "sw.caserange");
}

LLVMValueRef switch_before_case_range(LLVMBasicBlockRef block) {
  LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
  for (LLVMUseRef use;
       !LLVMIsASwitchInst(jump) && (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
       block = LLVMGetInstructionParent(jump))
    jump = LLVMGetUser(use);
  return jump;
}

static bool continues_run(LLVMValueRef choice, unsigned successor) {
  return successor > 1 &&
         LLVMGetSuccessor(choice, successor) == LLVMGetSuccessor(choice, successor - 1) &&
         LLVMConstIntGetSExtValue(ir_case_value(choice, successor)) - UINT64_C(1) ==
             (uint64_t)LLVMConstIntGetSExtValue(ir_case_value(choice, successor - 1));
}

// A case with no statement of its own falls through, by a jump with the place of earlier code.
static LLVMValueRef first_statement_of(LLVMBasicBlockRef block) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  while (LLVMIsABranchInst(first) && !LLVMIsConditional(first) &&
         LLVMGetSuccessor(first, 0) == LLVMGetNextBasicBlock(block) &&
         string_starts_with(LLVMGetBasicBlockName(LLVMGetSuccessor(first, 0)), "sw.bb"))
    first = LLVMGetFirstInstruction(block = LLVMGetSuccessor(first, 0));
  return first;
}

// `case 1: case 2:` has the same IR, so only the labels in the source tell.
static bool is_under_range(Locator *locator, LLVMValueRef choice, LLVMBasicBlockRef block) {
  bool is_in_labels = false;
  for (SourcePlace place = locate(locator, first_statement_of(block));
       place.line && place.line >= LLVMGetDebugLocLine(choice); place.line--) {
    const char *label = strstr(locator_source_line(locator, place), "case ");
    if (label && strstr(label, "...") && strchr(strstr(label, "..."), ':'))
      return true;
    if (is_in_labels && !label)
      break;
    is_in_labels = label;
  }
  return false;
}

unsigned case_range_start(Locator *locator, LLVMValueRef choice, unsigned successor) {
  enum { LONGEST_SHORT_RANGE = 64 };
  if (LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(choice, 0))) > 64)
    return successor;
  unsigned start = successor;
  while (successor - start < LONGEST_SHORT_RANGE && continues_run(choice, start))
    start--;
  LLVMBasicBlockRef block = LLVMGetSuccessor(choice, start);
  return start != successor && string_starts_with(LLVMGetBasicBlockName(block), "sw.bb") &&
                 is_under_range(locator, choice, block)
             ? start
             : successor;
}
