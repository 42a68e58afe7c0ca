// The erased jump is the first in the source after the code that comes before the clean-up, if
// nothing can have kept that jump from being compiled or reached.
#include "plan/erased_jumps.h"

#include "ir/instructions.h"
#include "ir/source_tokens.h"

typedef struct {
  Locator *locator;
  SourcePlace head;
  // Holds the lines and columns that have a jump in the IR.
  Map compiled_jumps;
} Search;

// Where a clean-up stands in its block.
typedef enum { AFTER_CODE, AT_START_OF_ARM, AT_START_OF_OTHER_BLOCK } Position;

static const void *key_of(unsigned line, unsigned column) {
  return map_number((uint64_t)line << 16 | column);
}

// Clang keeps a clean-up in a block of its own if there are several ways into it, and for the
// variable of a `for`.
static bool is_unmerged_clean_up(LLVMBasicBlockRef block) {
  const char *name = LLVMGetBasicBlockName(block);
  return strstr(name, "cleanup") && !strstr(name, "cleanup.cont");
}

static bool is_last_statement(const SourceTokens *tokens, const SourceToken *start) {
  const SourceToken *last = vector_last(tokens);
  while (start != last && *start->text != ';')
    start++;
  return start == last;
}

// The source before a block may end in a dead jump, as in `abort(); break; }`.
static bool is_reached(const SourceTokens *tokens, const SourceToken *jump, Position position) {
  const char *before = jump == tokens->items ? ";" : jump[-1].text;
  bool begins_arm =
      jump->depth ? jump->depth == 1 && *before == '{' : string_is_one_of(before, ") else");
  bool follows_code = position == AFTER_CODE && !jump->depth;
  return !jump->is_doubtful && ((position == AT_START_OF_ARM && begins_arm) ||
                                (string_is_one_of(before, "; { } :") &&
                                 (follows_code || is_last_statement(tokens, jump))));
}

// Whether a block around the jump ends within an expression, as a lambda's body does.
static bool is_in_lambda(const SourceTokens *tokens, const SourceToken *jump) {
  for (const SourceToken *next = jump; jump->depth && next != vector_last(tokens); next++)
    if (*next->text == '}' && next->depth < jump->depth &&
        string_is_one_of(next[1].text, "( ) ; ,"))
      return true;
  return false;
}

// Any other value has code of its own.
static bool returns_nothing(const SourceTokens *tokens, const SourceToken *jump) {
  ptrdiff_t left = vector_last(tokens) - jump;
  return (left >= 1 && *jump[1].text == ';') ||
         (left >= 2 && *jump[1].text == '{' && *jump[2].text == '}');
}

// A macro may have made the real jump. Clang's names for the ends of loops and switches have a dot.
static bool fits_code(const SourceTokens *tokens, const SourceToken *jump, LLVMValueRef clean_up) {
  if (string_equals(jump->text, "return"))
    return returns_nothing(tokens, jump);
  LLVMValueRef last = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(clean_up));
  const char *target =
      LLVMGetNumSuccessors(last) ? LLVMGetBasicBlockName(LLVMGetSuccessor(last, 0)) : "";
  return string_equals(jump->text, "goto") || strchr(target, '.') || strstr(target, "cleanup");
}

// 0 if there is none.
static unsigned find_line(const Search *search, unsigned first_line, LLVMValueRef clean_up,
                          Position position) {
  SourceTokens tokens =
      source_tokens_before(search->locator, first_line, locate(search->locator, clean_up));
  unsigned line = 0;
  FOR_EACH (token, &tokens)
    if (string_is_one_of(token->text, JUMP_WORDS) &&
        !map_get(&search->compiled_jumps, key_of(token->line, token->column)) &&
        !is_in_lambda(&tokens, token)) {
      if (is_reached(&tokens, token, position) && fits_code(&tokens, token, clean_up))
        line = token->line;
      break;
    }
  vector_finish(&tokens);
  return line;
}

// 0 for code whose text lies outside the function, as that of a member's initialiser does.
static unsigned own_line(const Search *search, LLVMValueRef instruction) {
  if (!LLVMGetDebugLocLine(instruction))
    return 0;
  SourcePlace place = locate(search->locator, instruction);
  return place.file == search->head.file && place.line >= search->head.line ? place.line : 0;
}

// The call that has returned into the block, or null.
static LLVMValueRef invoke_before(LLVMBasicBlockRef block) {
  return LLVMIsAInvokeInst(ir_only_user(LLVMBasicBlockAsValue(block)));
}

// Clang lays blocks out in the source's order. `*last_line` is how far those before have come.
static void search_block(const Search *search, LLVMBasicBlockRef block, unsigned *last_line,
                         Map *found) {
  const char *name = LLVMGetBasicBlockName(block);
  LLVMValueRef invoke = invoke_before(block);
  unsigned first_line = invoke && own_line(search, invoke) ? own_line(search, invoke) : *last_line;
  Position position = invoke ? AFTER_CODE
                      : string_starts_with(name, "if.then") || string_starts_with(name, "if.else")
                          ? AT_START_OF_ARM
                          : AT_START_OF_OTHER_BLOCK;
  FOR_EACH_INSTRUCTION (instruction, block) {
    unsigned line = own_line(search, instruction);
    *last_line = line > *last_line ? line : *last_line;
    if (line && locator_character_at(search->locator, instruction) != '}') {
      first_line = line;
      position = AFTER_CODE;
    } else if (line && instruction_is_call(instruction)) {
      map_put(found, instruction, map_number(find_line(search, first_line, instruction, position)));
    }
  }
}

Map erased_jumps_find(Locator *locator, LLVMValueRef function, const Map *ordinary_blocks) {
  Search search = {.locator = locator, .head = locate(locator, function)};
  FOR_EACH_BLOCK (block, function) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsABranchInst(last) && LLVMGetDebugLocLine(last))
      map_put(&search.compiled_jumps,
              key_of(LLVMGetDebugLocLine(last), LLVMGetDebugLocColumn(last)), last);
  }
  Map found = {0};
  unsigned last_line = search.head.line;
  FOR_EACH_BLOCK (block, function)
    if (map_get(ordinary_blocks, block) && !is_unmerged_clean_up(block))
      search_block(&search, block, &last_line, &found);
  map_finish(&search.compiled_jumps);
  return found;
}
