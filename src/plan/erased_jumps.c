#include "plan/erased_jumps.h"

#include "ir/instructions.h"
#include "plan/made_up.h"

#include <ctype.h>

// A line without its indentation and its comments.
typedef struct {
  const char *text;
  size_t length;
  // Its line is 0 if there is no such code.
  SourcePlace start;
} Code;

// The nearest that lies before the place's column.
static Code code_before(Locator *locator, SourcePlace place) {
  for (size_t end = place.column - 1; place.line; place.line--, end = SIZE_MAX) {
    const char *line = locator_source_line(locator, place);
    size_t start = strspn(line, " \t"), length = start;
    while (length < end && line[length] && !string_starts_with(line + length, "//") &&
           !string_starts_with(line + length, "/*"))
      length++;
    while (length > start && isspace((unsigned char)line[length - 1]))
      length--;
    place.column = (unsigned)start + 1;
    if (length > start)
      return (Code){line + start, length - start, place};
  }
  return (Code){.text = "", .start = place};
}

static bool is_jump(Code code) {
  static const char *const starts[] = {"return;", "break;", "continue;", "goto "};
  FOR_EACH_IN_ARRAY (start, starts)
    if (string_starts_with(code.text, *start))
      return true;
  return false;
}

// Not so the arm of `if (0)`.
static bool stands_alone(Locator *locator, Code jump) {
  Code earlier = code_before(locator, jump.start);
  return earlier.length &&
         (*earlier.text == '#' || strchr(";:{}/", earlier.text[earlier.length - 1]));
}

static bool has_code_on_lines(LLVMValueRef function, unsigned first, unsigned last,
                              LLVMValueRef is_of_kind(LLVMValueRef instruction)) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (is_of_kind(instruction) && LLVMGetDebugLocLine(instruction) >= first &&
          LLVMGetDebugLocLine(instruction) <= last)
        return true;
  return false;
}

// For a jump right before an #endif: other code since the last directive shows that.
static bool is_compiled(Locator *locator, LLVMValueRef function, Code jump) {
  Code directive = jump;
  while (directive.length && *directive.text != '#')
    directive = code_before(locator, directive.start);
  return has_code_on_lines(function, directive.start.line + 1, jump.start.line, LLVMIsAInstruction);
}

// It has other ways in, or is that of a loop's variable, which ends at the same brace as the
// body's.
static bool is_unmerged_clean_up(LLVMBasicBlockRef block) {
  const char *name = LLVMGetBasicBlockName(block);
  return strstr(name, "cleanup") && !strstr(name, "cleanup.cont");
}

static bool is_at_closing_brace(Locator *locator, SourcePlace place) {
  const char *line = locator_source_line(locator, place);
  return place.column <= strlen(line) && line[place.column - 1] == '}';
}

// A clean-up is a call at the closing brace.
unsigned erased_jump_before(Locator *locator, LLVMValueRef instruction) {
  LLVMValueRef function = ir_function_of(instruction);
  if (!instruction_is_call(instruction) || !LLVMGetDebugLocColumn(instruction) ||
      function_is_of_rust(function) ||
      is_unmerged_clean_up(LLVMGetInstructionParent(instruction)) ||
      !is_at_closing_brace(locator, locate(locator, instruction)))
    return 0;
  Code last = code_before(locator, locate(locator, instruction));
  bool is_conditional = string_starts_with(last.text, "#endif");
  last = is_conditional ? code_before(locator, last.start) : last;
  bool is_erased =
      is_jump(last) && stands_alone(locator, last) &&
      !has_code_on_lines(function, last.start.line, last.start.line, LLVMIsABranchInst) &&
      (!is_conditional || is_compiled(locator, function, last));
  return is_erased ? last.start.line : 0;
}
