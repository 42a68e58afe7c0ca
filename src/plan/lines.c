// A block's lines are stored once, in the order that they are first reached. So those that follow
// each of its calls are a stretch of the same list.
#include "plan/lines.h"

#include "ir/instructions.h"
#include "plan/branches.h"
#include "plan/case_ranges.h"
#include "plan/erased_jumps.h"

#include <stdio.h>

// Clang puts the jump that ends an arm in a block of its own, right after the test or under a case.
static bool is_arm(LLVMBasicBlockRef block) {
  LLVMBasicBlockRef previous = LLVMGetPreviousBasicBlock(block);
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
    LLVMValueRef jump = LLVMGetUser(use);
    if ((LLVMIsASwitchInst(jump) && !instruction_only_leaves_scope(jump)) ||
        (LLVMIsABranchInst(jump) && LLVMIsConditional(jump) &&
         LLVMGetInstructionParent(jump) == previous))
      return true;
  }
  return false;
}

// In `for (;;) {`, the jumps into the loop and back are all that the line has.
static bool enters_loop_of_its_line(LLVMValueRef jump) {
  enum { MOST_STEPS = 16 };
  if (instruction_loop_notes(jump))
    return false;
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetSuccessor(jump, 0)));
  for (int i = 0; use && i < MOST_STEPS; i++, use = LLVMGetNextUse(use)) {
    LLVMValueRef other = LLVMIsABranchInst(LLVMGetUser(use));
    if (other && instruction_loop_notes(other) &&
        LLVMGetDebugLocLine(other) == LLVMGetDebugLocLine(jump))
      return true;
  }
  return false;
}

static bool ends_coroutine(LLVMValueRef jump) {
  LLVMBasicBlockRef block = suspension_after(jump);
  if (block)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (string_equals(called_intrinsic(instruction), "llvm.coro.suspend"))
        return !LLVMIsNull(LLVMGetOperand(instruction, 1));
  return false;
}

// Clang gives a coroutine's last brace only to its landing pads.
static LLVMValueRef last_brace_of(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    if (LLVMIsALandingPadInst(LLVMGetFirstInstruction(block)))
      return LLVMGetFirstInstruction(block);
  return NULL;
}

// The brace that ends a handler often has the next `catch` on its line.
static bool ends_handler(LLVMValueRef instruction) {
  return instruction_is_call(instruction) &&
         string_equals(ir_name(LLVMGetCalledValue(instruction)), "__cxa_end_catch");
}

// After another statement, only the source tells such a jump from one that joins blocks. One that
// follows a clean-up may be shared with other ways out.
static bool is_jump_statement(const Site *site, LLVMValueRef jump) {
  return !function_is_of_rust(site->function) &&
         !string_starts_with(LLVMGetBasicBlockName(LLVMGetInstructionParent(jump)), "cleanup") &&
         locator_finds_word(&site->plan->locator, jump, JUMP_WORDS);
}

// Markers, and the jumps that only join blocks, carry lines on which no statement runs.
static bool stands_for_its_line(const Site *site, LLVMValueRef instruction) {
  if (!LLVMGetDebugLocLine(instruction) ||
      block_tests_case_range(LLVMGetInstructionParent(instruction)) ||
      instruction_only_leaves_scope(instruction) || ends_handler(instruction) ||
      instruction_is_of_drop(instruction) || instruction_fails_rust_assertion(instruction) ||
      instruction_is_ours(site->plan->earlier_code, instruction) ||
      instruction_only_serves_future(&site->plan->made_up, &site->plan->locator, instruction))
    return false;
  if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction))
    return (!LLVMGetPreviousInstruction(instruction) &&
            is_arm(LLVMGetInstructionParent(instruction))) ||
           enters_loop_of_its_line(instruction) || jump_leaves_scope_early(instruction) ||
           is_jump_statement(site, instruction);
  // The jump after an operand may have the line of the next one.
  if (LLVMIsABranchInst(instruction))
    return branch_beginning(instruction) == instruction;
  return !LLVMIsAPHINode(instruction) && !call_is_marker(instruction);
}

static void list_once(const Site *site, SourcePlace location, StringMap *seen) {
  char key[64];
  snprintf(key, sizeof key, "%p %p %u", (const void *)location.file,
           (const void *)location.function, location.line);
  size_t count = seen->table.count;
  string_map_intern(seen, key);
  if (seen->table.count != count)
    vector_push(&site->run->lines, location);
}

// A call of a function may never return.
static bool is_followed_by_stretch(const Site *site, LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) &&
         !instruction_is_ours(site->plan->earlier_code, instruction) &&
         !*called_intrinsic(instruction) && !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static void list_line(const Site *site, LLVMValueRef instruction, StringMap *seen) {
  if (instruction && stands_for_its_line(site, instruction))
    list_once(site, site_locate(site, instruction), seen);
}

// The first arm of the `if` or ?: of whose condition the block tests a part, or null.
static LLVMBasicBlockRef arm_after(LLVMBasicBlockRef block) {
  enum { MOST_BLOCKS = 32 };
  for (int i = 0; i < MOST_BLOCKS && (block = LLVMGetNextBasicBlock(block)); i++) {
    const char *name = LLVMGetBasicBlockName(block);
    if (string_starts_with(name, "if.then") || string_starts_with(name, "cond.true"))
      return block;
    if (!string_starts_with(name, "land.") && !string_starts_with(name, "lor.") &&
        !string_starts_with(name, "invoke.cont"))
      break;
  }
  return NULL;
}

// A macro that checks an argument on a later line has only its failure on its own line, which has
// run once the test has. Returns an instruction of that failure, or null. An arm that lies before
// the function is that of a member's initialiser.
static LLVMValueRef macro_before_test(const Site *site, LLVMValueRef test) {
  LLVMBasicBlockRef arm = LLVMIsABranchInst(test) && LLVMIsConditional(test)
                              ? arm_after(LLVMGetInstructionParent(test))
                              : NULL;
  LLVMValueRef first = arm ? LLVMGetFirstInstruction(arm) : NULL;
  while (first && !LLVMGetDebugLocLine(first))
    first = LLVMGetNextInstruction(first);
  return first && LLVMGetDebugLocLine(first) < LLVMGetDebugLocLine(branch_beginning(test)) &&
                 LLVMGetDebugLocLine(first) >= LLVMGetDebugLocLine(site->function) &&
                 site_locate(site, first).file == site_locate(site, test).file
             ? first
             : NULL;
}

static void list_macro_before_test(const Site *site, LLVMValueRef test, StringMap *seen) {
  LLVMValueRef macro = macro_before_test(site, test);
  if (macro)
    list_once(site, site_locate(site, macro), seen);
}

static void list_erased_jump(const Site *site, LLVMValueRef clean_up, StringMap *seen) {
  unsigned line = line_of_jump_before(&site->plan->made_up, &site->plan->locator, clean_up);
  if (!line)
    return;
  SourcePlace jump = site_locate(site, clean_up);
  jump.line = line;
  list_once(site, jump, seen);
}

// The line of the brace that opens the handler, or 0. That brace's scope is a sibling of the one at
// which the handler's first call was left.
static unsigned head_of_handler(LLVMValueRef beginning, LLVMValueRef instruction) {
  LLVMContextRef context = ir_context_of(beginning);
  LLVMMetadataRef outer = scope_parent(
                      context, LLVMDILocationGetScope(LLVMInstructionGetDebugLoc(beginning))),
                  scope = LLVMDILocationGetScope(LLVMInstructionGetDebugLoc(instruction));
  while (scope && scope_parent(context, scope) != outer)
    scope = scope_parent(context, scope);
  char *text = outer && scope ? metadata_field(context, scope, "line") : NULL;
  unsigned line = text ? (unsigned)strtoul(text, NULL, 10) : 0;
  free(text);
  return line;
}

// With optimisation, clang has several nodes for one place.
static bool has_place_of(LLVMValueRef instruction, LLVMValueRef other) {
  return other && LLVMGetDebugLocLine(instruction) == LLVMGetDebugLocLine(other) &&
         LLVMGetDebugLocColumn(instruction) == LLVMGetDebugLocColumn(other);
}

static void list_head_of_handler(const Site *site, LLVMValueRef beginning, StringMap *seen) {
  LLVMValueRef first = beginning;
  while (first &&
         (!LLVMGetDebugLocLine(first) || has_place_of(first, beginning) || call_is_marker(first)))
    first = LLVMGetNextInstruction(first);
  if (!first || !LLVMGetDebugLocLine(beginning))
    return;
  SourcePlace head = site_locate(site, first);
  head.line = head_of_handler(beginning, first);
  if (head.line)
    list_once(site, head, seen);
}

static void list_block(const Site *site, LLVMBasicBlockRef block) {
  Run *run = site->run;
  run->stretches.count = 0;
  run->next_stretch = 0;
  vector_push(&run->stretches, (Stretch){LLVMBasicBlockAsValue(block), run->lines.count});
  StringMap seen = {0};
  // Every suspension leaves a coroutine through this block, which has the line of its head.
  bool is_way_out =
      string_equals(called_intrinsic(LLVMGetFirstInstruction(block)), "llvm.coro.end");
  bool has_lines =
      !is_way_out && !block_only_unwinds(&site->plan->made_up, &site->plan->locator, block);
  // Clang begins a handler at whichever place it was last at, which is the end of another.
  LLVMValueRef beginning = LLVMHasPersonalityFn(site->function) ? handler_beginning(block) : NULL;
  if (beginning)
    list_head_of_handler(site, beginning, &seen);
  FOR_EACH_INSTRUCTION (instruction, block) {
    if (has_lines && !has_place_of(instruction, beginning)) {
      list_erased_jump(site, instruction, &seen);
      list_line(site, instruction, &seen);
      list_macro_before_test(site, instruction, &seen);
    }
    if (ends_coroutine(instruction))
      list_line(site, last_brace_of(site->function), &seen);
    if (is_followed_by_stretch(site, instruction))
      vector_push(&run->stretches, (Stretch){instruction, run->lines.count});
  }
  string_map_finish(&seen);
}

// Sites are planned in order, so the search goes on from the last call that was found.
static Range lines_after_call(Run *run, LLVMValueRef call) {
  while (run->stretches.items[run->next_stretch].opener != call)
    run->next_stretch++;
  const Stretch *stretch = &run->stretches.items[run->next_stretch];
  size_t end = stretch == vector_last(&run->stretches) ? run->lines.count : stretch[1].first;
  return (Range){stretch->first, end - stretch->first};
}

Range lines_of_site(const Site *site) {
  Run *run = site->run;
  LLVMValueRef subject = site->subject;
  if (site->event->hook == HOOK_BASIC_BLOCK) {
    size_t first = run->lines.count;
    list_block(site, LLVMValueAsBasicBlock(subject));
    return (Range){first, run->lines.count - first};
  }
  if (site->event->hook != HOOK_CALL || !is_followed_by_stretch(site, subject))
    return (Range){0};
  LLVMBasicBlockRef block = LLVMGetInstructionParent(subject);
  if (!run->stretches.count || run->stretches.items[0].opener != LLVMBasicBlockAsValue(block))
    list_block(site, block);
  return lines_after_call(run, subject);
}

// Looks back only a little, since a switch can have any number of successors.
static bool is_line_just_before(const Site *site, SourcePlace wanted, LLVMValueRef jump) {
  enum { MOST_STEPS = 16 };
  LLVMValueRef earlier = jump;
  for (int i = 0; earlier && i < MOST_STEPS; i++, earlier = LLVMGetPreviousInstruction(earlier)) {
    if (LLVMGetDebugLocLine(earlier) != wanted.line || !stands_for_its_line(site, earlier))
      continue;
    SourcePlace location = site_locate(site, earlier);
    if (location.file == wanted.file && location.function == wanted.function)
      return true;
  }
  return false;
}

// Whether each line of the block, up to its first call, is also among the last before `jump`.
static bool stays_on_lines_before(const Site *site, LLVMValueRef jump) {
  FOR_EACH_INSTRUCTION (instruction, LLVMValueAsBasicBlock(site->subject)) {
    if (line_of_jump_before(&site->plan->made_up, &site->plan->locator, instruction) ||
        macro_before_test(site, instruction) ||
        (stands_for_its_line(site, instruction) &&
         !is_line_just_before(site, site_locate(site, instruction), jump)))
      return false;
    if (is_followed_by_stretch(site, instruction))
      break;
  }
  return true;
}

bool lines_are_repeated(const Site *site) {
  LLVMValueRef jump = LLVMIsAInstruction(ir_only_user(site->subject));
  bool is_handler = LLVMHasPersonalityFn(site->function) &&
                    handler_beginning(LLVMValueAsBasicBlock(site->subject));
  return jump && !is_handler && stays_on_lines_before(site, jump);
}

bool lines_are_of_loop_test(const Site *site) {
  LLVMValueRef jump = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(site->subject));
  if (!LLVMIsABranchInst(jump) || LLVMIsConditional(jump) || !instruction_loop_notes(jump))
    return false;
  LLVMValueRef test = LLVMGetBasicBlockTerminator(LLVMGetSuccessor(jump, 0));
  return test != jump && stays_on_lines_before(site, test);
}
