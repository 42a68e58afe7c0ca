#include "emit/tail_depth.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/types.h"

// A word of the thread holds the stack pointer of the innermost open call, above the depth:
// the number of open calls, in which one with a large frame counts as several.
enum { MOST_OPEN = 64, DEPTH_BITS = 8, DEPTH_MASK = (1 << DEPTH_BITS) - 1 };

// The kit needs the C library anyway.
static bool has_tools(const Plan *plan) {
  return plan_has_tools(plan) || module_postponed_counters(plan->module, 0);
}

bool tail_depth_is_available(const Emitter *emitter) {
  LLVMValueRef function = emitter->body.function;
  return has_tools(emitter->plan) ||
         (emitter->target->is_linux && !attribute_is_set(function, ON_FUNCTION, "noredzone") &&
          !attribute_string(function, "no-builtins"));
}

static LLVMValueRef add_word(Emitter *emitter, bool is_thread_local) {
  LLVMValueRef word = variable_add_private(emitter->module, LLVMConstNull(emitter->i64), false);
  global_rename(emitter->target, word, "%stail_depth", emitter->prefix);
  LLVMSetLinkage(word, LLVMInternalLinkage);
  LLVMSetThreadLocal(word, is_thread_local);
  return word;
}

static LLVMValueRef build_own_copy(const Emitter *emitter, LLVMBuilderRef builder,
                                   LLVMValueRef word) {
  return build_intrinsic(builder, "llvm.threadlocal.address", emitter->pointer, &word, 1);
}

// A program that is linked without the C library has nobody to set up thread-local storage. So this
// function returns a plain variable unless that library is there.
static LLVMValueRef add_word_finder(Emitter *emitter) {
  static const char start_name[] = "__libc_start_main";
  LLVMValueRef start = global_find(emitter->module, start_name);
  if (!start) {
    start =
        LLVMAddFunction(emitter->module, start_name, LLVMFunctionType(emitter->i32, NULL, 0, true));
    LLVMSetLinkage(start, LLVMExternalWeakLinkage);
  }
  LLVMValueRef finder =
      emit_helper(emitter, "find_tail_depth", LLVMFunctionType(emitter->pointer, NULL, 0, false),
                  emitter->body.function);
  // The optimiser would read the thread pointer before the test.
  attribute_add(finder, ON_FUNCTION, "noinline");
  attribute_add(finder, ON_FUNCTION, "optnone");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(finder));
  LLVMBasicBlockRef hosted = build_if(builder, LLVMBuildIsNull(builder, start, ""));
  LLVMBuildRet(builder, add_word(emitter, false));
  LLVMPositionBuilderAtEnd(builder, hosted);
  LLVMBuildRet(builder, build_own_copy(emitter, builder, add_word(emitter, true)));
  LLVMDisposeBuilder(builder);
  mark_body(finder);
  return finder;
}

static LLVMValueRef build_word_address(Emitter *emitter) {
  if (!emitter->tail_depth)
    emitter->tail_depth =
        has_tools(emitter->plan) ? add_word(emitter, true) : add_word_finder(emitter);
  return LLVMIsAFunction(emitter->tail_depth)
             ? emit_function_call(emitter, emitter->tail_depth, NULL, 0)
             : build_own_copy(emitter, emitter->builder, emitter->tail_depth);
}

static void build_store(Emitter *emitter, LLVMValueRef value, LLVMValueRef address) {
  LLVMValueRef store = LLVMBuildStore(emitter->builder, value, address);
  emitter_mark_emitted(emitter);
  mark_access(emitter->ours, store);
}

// One large frame, such as that of `main`, must leave room for other calls.
static uint64_t weight_of_frame(const Emitter *emitter) {
  enum { BYTES_FOR_ONE = 512, HEAVIEST = MOST_OPEN / 4 };
  uint64_t bytes = 0;
  FOR_EACH_INSTRUCTION (local, LLVMGetEntryBasicBlock(emitter->body.function))
    if (LLVMIsAAllocaInst(local) && LLVMIsAConstantInt(LLVMGetOperand(local, 0)))
      bytes += type_allocation_size(emitter->target, LLVMGetAllocatedType(local)).bytes *
               LLVMConstIntGetZExtValue(LLVMGetOperand(local, 0));
  return bytes / BYTES_FOR_ONE < HEAVIEST ? 1 + bytes / BYTES_FOR_ONE : HEAVIEST;
}

// Tail calls that lead straight to one another are a streak. A second word holds the last callee,
// above the length of the streak that has led to it. The modules of an executable or library share
// this word, since an interpreter's handlers may lie in many.
enum { LONGEST_STREAK = 6, STREAK_BITS = 3 };

static LLVMValueRef build_streak_address(Emitter *emitter) {
  static const char name[] = CORE_SYMBOL_PREFIX "tail_streak";
  LLVMValueRef word = global_find(emitter->module, name);
  if (!word) {
    word = variable_add_private(emitter->module, LLVMConstNull(emitter->i64), false);
    ir_set_name(word, name);
    LLVMSetThreadLocal(word, true);
    global_make_mergeable(emitter->target, word, LLVMLinkOnceODRLinkage);
    LLVMSetVisibility(word, LLVMHiddenVisibility);
  }
  return build_own_copy(emitter, emitter->builder, word);
}

static LLVMValueRef build_empty_streak(const Emitter *emitter, LLVMValueRef callee) {
  return LLVMBuildShl(emitter->builder,
                      LLVMBuildPtrToInt(emitter->builder, callee, emitter->i64, ""),
                      LLVMConstInt(emitter->i64, STREAK_BITS, false), "");
}

static void build_streak_store(Emitter *emitter, LLVMValueRef call, LLVMValueRef length) {
  LLVMValueRef empty = build_empty_streak(emitter, LLVMGetCalledValue(call)),
               word = LLVMBuildOr(emitter->builder, empty, length, "");
  build_store(emitter, word, build_streak_address(emitter));
}

// An interpreter's every step comes here, so a streak at its limit goes to `jump` before all else.
// Any other grows by the call. Returns the word as it was.
static LLVMValueRef guard_streak(Emitter *emitter, LLVMValueRef call, LLVMBasicBlockRef jump) {
  LLVMBuilderRef builder = emitter->builder;
  emitter_go_before(emitter, call);
  LLVMValueRef longest = LLVMConstInt(emitter->i64, LONGEST_STREAK, false),
               word = LLVMBuildLoad2(builder, emitter->i64, build_streak_address(emitter), ""),
               length = LLVMBuildSub(builder, word,
                                     build_empty_streak(emitter, ir_function_of(call)), ""),
               is_longest = LLVMBuildICmp(builder, LLVMIntEQ, length, longest, "");
  emitter_branch_aside(emitter, call, is_longest, true);
  mark_access(emitter->ours, word);
  LLVMValueRef leaving = LLVMBuildBr(builder, jump);
  mark_instruction(emitter->ours, leaving);
  emitter_go_before(emitter, leaving);
  build_streak_store(emitter, call, longest);

  // The word may be that of another function's streak.
  emitter_go_before(emitter, call);
  length = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, length, longest, ""), length,
                           LLVMConstNull(emitter->i64), "");
  build_streak_store(emitter, call,
                     LLVMBuildAdd(builder, length, LLVMConstInt(emitter->i64, 1, false), ""));
  return word;
}

// An exception or a longjmp leaves the word as it was. A frame that lies above the one in the word
// shows that, and starts again from 0. A call that was inlined shares its frame, and adds nothing.
void tail_depth_guard(Emitter *emitter, LLVMValueRef call, bool limits_streak) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBasicBlockRef jump =
      LLVMAppendBasicBlockInContext(emitter->context, ir_function_of(call), "");
  LLVMValueRef streak = limits_streak ? guard_streak(emitter, call, jump) : NULL;
  emitter_go_before(emitter, call);
  LLVMValueRef address = build_word_address(emitter), none = LLVMConstNull(emitter->i64),
               word = LLVMBuildLoad2(builder, emitter->i64, address, ""),
               stack = build_intrinsic(builder, "llvm.stacksave", emitter->pointer, NULL, 0);
  LLVMValueRef frame = LLVMBuildShl(builder, LLVMBuildPtrToInt(builder, stack, emitter->i64, ""),
                                    LLVMConstInt(emitter->i64, DEPTH_BITS, false), ""),
               known =
                   LLVMBuildAnd(builder, word, LLVMConstInt(emitter->i64, DEPTH_MASK, false), ""),
               innermost = LLVMBuildXor(builder, word, known, "");
  LLVMValueRef around = LLVMBuildSelect(
      builder, LLVMBuildICmp(builder, LLVMIntUGT, frame, innermost, ""), none, known, "");
  LLVMValueRef own =
      LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, frame, innermost, ""), none,
                      LLVMConstInt(emitter->i64, weight_of_frame(emitter), false), "");
  LLVMValueRef depth = LLVMBuildAdd(builder, around, own, ""),
               are_few = LLVMBuildICmp(builder, LLVMIntULT, around,
                                       LLVMConstInt(emitter->i64, MOST_OPEN, false), "");
  emitter_mark_emitted(emitter);
  mark_access(emitter->ours, word);

  LLVMBasicBlockRef kept = cfg_split_before(builder, call);
  LLVMMoveBasicBlockBefore(jump, kept);
  mark_instruction(emitter->ours, LLVMBuildCondBr(builder, are_few, kept, jump));
  emitter_go_before(emitter, call);
  build_store(emitter, LLVMBuildOr(builder, frame, depth, ""), address);
  // The call may have moved a fiber to another thread.
  emitter_go_after(emitter, call);
  build_store(emitter, word, build_word_address(emitter));
  if (streak)
    build_store(emitter, streak, build_streak_address(emitter));
  LLVMPositionBuilderAtEnd(builder, jump);
}
