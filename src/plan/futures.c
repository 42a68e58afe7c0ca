#include "plan/futures.h"

#include "ir/attributes.h"
#include "ir/compat.h"
#include "ir/instructions.h"
#include "plan/marks.h"

// What follows the word `async` on the function's first line, before any comment or `fn`; or null.
static const char *text_after_async(Locator *locator, LLVMValueRef function) {
  const char *line = locator_source_line(locator, locate(locator, function)),
             *comment = strstr(line, "//"), *fn = strstr(line, "fn ");
  for (const char *word = line; (word = strstr(word, "async")); word++) {
    const char *rest = word + strlen("async");
    if ((word == line || !is_word_letter(word[-1])) && !is_word_letter(*rest) &&
        (!comment || word < comment) && (!fn || word < fn))
      return rest + strspn(rest, " ");
  }
  return NULL;
}

static bool starts_closure(const char *text) {
  return text && (*text == '|' || string_starts_with(text, "move |"));
}

// A stand-in has only its symbol, which calls the body a closure. The body of an async closure is a
// second one within that, with a generic parameter.
static bool stands_in_for_body(Locator *locator, LLVMValueRef function) {
  const char *name = locator_demangle(locator, locator_symbol(locator, function)),
             *rest = text_after_async(locator, function);
  return strstr(name, "}::{closure#0}::<") || strstr(name, "{synthetic#") ||
         (rest && !starts_closure(rest) && strstr(name, "{closure"));
}

bool function_polls_future(Locator *locator, LLVMValueRef function) {
  if (attribute_string(function, UNCOMPILED_ATTRIBUTE))
    return stands_in_for_body(locator, function);
  return function_debug_name_starts_with(function, "{async_") ||
         function_debug_name_starts_with(function, "{synthetic#");
}

static void add_place(FutureParts *parts, LLVMValueRef instruction) {
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  if (place)
    map_put(&parts->hidden_places, place, place);
}

// The body begins with a choice by its state. Each arm that resumes jumps into the loop of its
// `.await`, all of which has that jump's place.
static FutureParts find_parts_of_body(Locator *locator, LLVMValueRef function) {
  // The states before it are those of not having begun, being done and having panicked.
  enum { FIRST_SUSPENDED_STATE = 3 };
  FutureParts parts = {0};
  LLVMValueRef choice = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function));
  // A stand-in has no state to choose by.
  if (LLVMGetNumSuccessors(choice) < 2)
    return parts;
  add_place(&parts, choice);
  for (unsigned i = 1; LLVMIsASwitchInst(choice) && i < LLVMGetNumSuccessors(choice); i++)
    if (LLVMConstIntGetZExtValue(ir_case_value(choice, i)) >= FIRST_SUSPENDED_STATE)
      add_place(&parts, LLVMGetBasicBlockTerminator(LLVMGetSuccessor(choice, i)));
  // The function that makes the future counts the head, which a block does not have. A closure's
  // body may begin on a later line, which is part of the head only if it merely opens a brace.
  bool begins_in_head = function_debug_name_starts_with(function, "{async_fn") ||
                        text_after_async(locator, function) ||
                        (locator_character_at(locator, choice) == '{' &&
                         function_line_of_return(function) > LLVMGetDebugLocLine(choice));
  if (!function_debug_name_starts_with(function, "{async_block") && LLVMGetDebugLocLine(choice))
    parts.last_line_of_head = LLVMGetDebugLocLine(choice) - !begins_in_head;
  return parts;
}

// A closure makes its future at the place of its body, which has not run by then.
static void add_start_of_bare_body(FutureParts *parts, Locator *locator, LLVMValueRef closure) {
  FOR_EACH_BLOCK (block, closure)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMGetDebugLocLine(instruction) > LLVMGetDebugLocLine(closure) &&
          locator_character_at(locator, instruction) != '{')
        add_place(parts, instruction);
}

static bool only_moves_values(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (instruction_is_choice(instruction) || LLVMIsABinaryOperator(instruction) ||
          (instruction_is_call(instruction) && !*called_intrinsic(instruction)))
        return false;
  return true;
}

FutureParts future_parts_find(Locator *locator, LLVMValueRef function) {
  if (function_polls_future(locator, function))
    return find_parts_of_body(locator, function);
  // The word may be that of another closure on the line.
  const char *rest = only_moves_values(function) ? text_after_async(locator, function) : NULL;
  FutureParts parts = {.line_of_last_brace = rest ? function_line_of_return(function) : 0};
  if (starts_closure(rest))
    add_start_of_bare_body(&parts, locator, function);
  return parts;
}

bool future_parts_hide_place_of(const FutureParts *parts, LLVMValueRef instruction) {
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  return place && map_get(&parts->hidden_places, place);
}

bool future_parts_have(const FutureParts *parts, LLVMValueRef instruction) {
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  if (!place || LLVMDILocationGetInlinedAt(place))
    return false;
  unsigned line = LLVMDILocationGetLine(place);
  return line <= parts->last_line_of_head || line == parts->line_of_last_brace ||
         future_parts_hide_place_of(parts, instruction);
}

void future_parts_finish(FutureParts *parts) {
  map_finish(&parts->hidden_places);
}
