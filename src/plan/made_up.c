#include "plan/made_up.h"

#include "abi/openmp_names.h"
#include "ir/instructions.h"
#include "plan/erased_jumps.h"

bool function_is_of_rust(LLVMValueRef function) {
  enum { HASH_LENGTH = sizeof "17h0123456789abcdefE" - 1 };
  const char *name = ir_name(function);
  size_t length = strlen(name);
  return string_starts_with(name, "_R") ||
         (string_starts_with(name, "_ZN") && length > HASH_LENGTH &&
          string_starts_with(name + length - HASH_LENGTH, "17h"));
}

static bool accesses_way_out(LLVMValueRef value) {
  LLVMValueRef address = value && LLVMIsAInstruction(value) ? accessed_address(value) : NULL;
  return address && string_starts_with(ir_name(address), "cleanup.dest");
}

// The way through the brace has the number 0.
static bool notes_early_way_out(LLVMValueRef value) {
  return accesses_way_out(value) && LLVMIsAStoreInst(value) &&
         !LLVMIsNull(LLVMGetOperand(value, 0));
}

bool instruction_only_leaves_scope(LLVMValueRef instruction) {
  LLVMValueRef access =
      LLVMIsASwitchInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction;
  return accesses_way_out(access) && !notes_early_way_out(access);
}

bool jump_leaves_scope_early(LLVMValueRef jump) {
  return notes_early_way_out(LLVMGetPreviousInstruction(jump));
}

// Null unless it is a direct call of a function that is no intrinsic.
static LLVMValueRef callee_of(LLVMValueRef instruction) {
  return instruction_is_call(instruction) && !*called_intrinsic(instruction)
             ? LLVMIsAGlobalValue(LLVMGetCalledValue(instruction))
             : NULL;
}

const char *first_callee_in(LLVMBasicBlockRef block) {
  FOR_EACH_INSTRUCTION (instruction, block)
    if (callee_of(instruction))
      return ir_name(callee_of(instruction));
  return "";
}

static bool is_artificial(LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  char *flags = subprogram ? metadata_field(ir_context_of(function), subprogram, "flags") : NULL;
  bool is_flagged = flags && (strstr(flags, "DIFlagArtificial") || strstr(flags, "DIFlagThunk"));
  free(flags);
  return is_flagged;
}

bool name_has_one_of(const char *name, const char *const *parts, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strstr(name, parts[i]))
      return true;
  return false;
}

// The variants of a constructor or destructor have one name, and all but one only pass the call on.
// One that deletes always does, though to a base's if its own is empty.
static bool is_passing_variant(Locator *locator, LLVMValueRef function) {
  const char *symbol = locator_symbol(locator, function);
  if (string_ends_with(symbol, "D0Ev"))
    return strstr(locator_demangle(locator, symbol), "::~");
  if (!strstr(symbol, "C1") && !string_ends_with(symbol, "D1Ev"))
    return false;
  LLVMValueRef callee = LLVMGetNamedFunction(LLVMGetGlobalParent(function),
                                             first_callee_in(LLVMGetEntryBasicBlock(function)));
  return callee && callee != function &&
         locator_demangle(locator, locator_symbol(locator, callee)) ==
             locator_demangle(locator, symbol);
}

static bool returns_on_first_line(LLVMValueRef function) {
  return function_line_of_return(function) == LLVMGetDebugLocLine(function);
}

static bool is_on_line_with_fn(Locator *locator, LLVMValueRef function) {
  const char *line = locator_source_line(locator, locate(locator, function));
  return strstr(line, "fn ") && !strstr(line, "derive");
}

// As in `map(Some)`, a tuple's name may serve as a function.
static bool is_constructor_of_tuple(LLVMValueRef function) {
  return function_debug_name_starts_with(function, "{constructor#");
}

// A derived method begins and ends in its #[derive]. #[test] wraps each test, and adds a main.
static bool is_made_up_by_rustc(Locator *locator, LLVMValueRef function) {
  static const char *const derivable[] = {" as core::clone::Clone>",
                                          " as core::cmp::", " as core::default::Default>",
                                          " as core::fmt::Debug>", " as core::hash::Hash>"};
  static const char *const of_tests[] = {"assert_test_result", "test_main_static"};
  if (name_has_one_of(locator_demangle(locator, locator_symbol(locator, function)), derivable,
                      COUNT_OF(derivable)))
    return returns_on_first_line(function) && !is_on_line_with_fn(locator, function);
  if (is_constructor_of_tuple(function))
    return true;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (callee_of(instruction) &&
          name_has_one_of(ir_name(callee_of(instruction)), of_tests, COUNT_OF(of_tests)))
        return true;
  return false;
}

static Authorship find_authorship(Locator *locator, LLVMValueRef function) {
  static const char *const outlined[] = {".omp_", "..omp_par", TARGET_REGION_START,
                                         "__captured_stmt"};
  // Without debug info, only their names tell.
  static const char *const helpers[] = {"__clang_call_terminate", "_GLOBAL__sub_I_"};
  const char *name = ir_name(function);
  if (!LLVMGetSubprogram(function) &&
      LLVMGetNamedMetadataNumOperands(LLVMGetGlobalParent(function), "llvm.dbg.cu"))
    return MADE_UP_FUNCTION;
  if (function_is_of_rust(function) && function_polls_future(locator, function))
    return OUTLINED_FUNCTION;
  if (function_is_of_rust(function))
    return is_made_up_by_rustc(locator, function) ? MADE_UP_FUNCTION : WRITTEN_FUNCTION;
  if (string_equals(first_callee_in(LLVMGetEntryBasicBlock(function)), "_FortranAProgramStart"))
    return MADE_UP_FUNCTION;
  if (name_has_one_of(name, outlined, COUNT_OF(outlined)))
    return OUTLINED_FUNCTION;
  // Thunks and the wrappers of thread-local variables start with _ZT.
  return string_starts_with(name, "_ZT") || name_has_one_of(name, helpers, COUNT_OF(helpers)) ||
                 is_passing_variant(locator, function) || is_artificial(function)
             ? MADE_UP_FUNCTION
             : WRITTEN_FUNCTION;
}

LLVMValueRef handler_beginning(LLVMBasicBlockRef block) {
  FOR_EACH_INSTRUCTION (instruction, block)
    if (LLVMIsACatchPadInst(instruction) ||
        (callee_of(instruction) &&
         string_is_one_of(ir_name(callee_of(instruction)),
                          "__cxa_begin_catch __cxa_get_exception_ptr objc_begin_catch")))
      return instruction;
  return NULL;
}

// Finds the blocks that the entry or a handler leads to, with no exception on the way.
static void find_ordinary_blocks(Map *found, LLVMValueRef function) {
  Blocks pending = {0};
  FOR_EACH_BLOCK (block, function)
    if (block == LLVMGetEntryBasicBlock(function) ||
        (LLVMHasPersonalityFn(function) && handler_beginning(block)))
      vector_push(&pending, block);
  while (pending.count) {
    LLVMBasicBlockRef block = pending.items[--pending.count];
    if (map_get(found, block))
      continue;
    map_put(found, block, block);
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < (LLVMIsAInvokeInst(last) ? 1 : LLVMGetNumSuccessors(last)); i++)
      vector_push(&pending, LLVMGetSuccessor(last, i));
  }
  vector_finish(&pending);
}

Authorship function_authorship(MadeUp *known, Locator *locator, LLVMValueRef function) {
  if (known->function != function) {
    made_up_finish(known);
    known->function = function;
    known->authorship = find_authorship(locator, function);
    if (function_is_of_rust(function))
      known->future = future_parts_find(locator, function);
    find_ordinary_blocks(&known->ordinary_blocks, function);
  }
  return known->authorship;
}

bool block_only_unwinds(MadeUp *known, Locator *locator, LLVMBasicBlockRef block) {
  function_authorship(known, locator, LLVMGetBasicBlockParent(block));
  return !map_get(&known->ordinary_blocks, block);
}

bool instruction_only_serves_future(MadeUp *known, Locator *locator, LLVMValueRef instruction) {
  function_authorship(known, locator, ir_function_of(instruction));
  return future_parts_have(&known->future, instruction);
}

unsigned line_of_jump_before(MadeUp *known, Locator *locator, LLVMValueRef instruction) {
  LLVMValueRef function = ir_function_of(instruction);
  function_authorship(known, locator, function);
  if (!known->knows_erased_jumps && !function_is_of_rust(function))
    known->erased_jumps = erased_jumps_find(locator, function, &known->ordinary_blocks);
  known->knows_erased_jumps = true;
  return (unsigned)(uintptr_t)map_get(&known->erased_jumps, instruction);
}

void made_up_finish(MadeUp *known) {
  map_finish(&known->erased_jumps);
  map_finish(&known->ordinary_blocks);
  future_parts_finish(&known->future);
  *known = (MadeUp){0};
}
