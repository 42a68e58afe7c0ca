#include "plan/case_ranges.h"

#include "ir/compat.h"

#include <limits.h>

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

// The next block of the switch, if this one has no statement and so falls into that; or null.
static LLVMBasicBlockRef falls_into(LLVMBasicBlockRef block) {
  LLVMValueRef first = LLVMGetFirstInstruction(block);
  LLVMBasicBlockRef next = LLVMGetNextBasicBlock(block);
  if (!LLVMIsABranchInst(first) || LLVMIsConditional(first) || LLVMGetSuccessor(first, 0) != next)
    return NULL;
  const char *name = LLVMGetBasicBlockName(next);
  return string_starts_with(name, "sw.bb") || string_starts_with(name, "sw.default") ? next : NULL;
}

typedef enum { NO_LABEL, PLAIN_LABEL, RANGE_LABEL, DEFAULT_LABEL } LabelKind;

// Moves the place back to the last label before it, but not above the switch.
static LabelKind label_before(Locator *locator, SourcePlace *place, unsigned line_of_switch) {
  for (; place->line && place->line >= line_of_switch; place->line--, place->column = UINT_MAX) {
    const char *line = locator_source_line(locator, *place);
    size_t end = strnlen(line, place->column ? place->column - 1 : 0);
    for (size_t start = end; start--;) {
      bool is_case = string_starts_with(line + start, "case ");
      if (!is_case && !string_starts_with(line + start, "default:"))
        continue;
      place->column = (unsigned)start + 1;
      const char *dots = strstr(line + start, "...");
      bool is_range = dots && dots < line + end && memchr(dots, ':', (size_t)(line + end - dots)) &&
                      !memchr(line + start, ';', (size_t)(dots - line) - start);
      return !is_case ? DEFAULT_LABEL : is_range ? RANGE_LABEL : PLAIN_LABEL;
    }
  }
  return NO_LABEL;
}

// `case 1: case 2:` has the same IR, so only the source tells. Plain labels in a row share a block,
// and any other has its own.
static bool is_of_range(Locator *locator, LLVMValueRef choice, LLVMBasicBlockRef block) {
  unsigned later_blocks = 0;
  for (; falls_into(block); block = falls_into(block))
    later_blocks++;
  SourcePlace place = locate(locator, LLVMGetFirstInstruction(block));
  LabelKind kind = label_before(locator, &place, LLVMGetDebugLocLine(choice));
  while (later_blocks && kind) {
    LabelKind earlier = label_before(locator, &place, LLVMGetDebugLocLine(choice));
    later_blocks -= kind != PLAIN_LABEL || earlier != PLAIN_LABEL;
    kind = earlier;
  }
  return kind == RANGE_LABEL;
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
                 is_of_range(locator, choice, block)
             ? start
             : successor;
}
