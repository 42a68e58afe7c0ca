#include "emit/tail_depth.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/globals.h"
#include "ir/instructions.h"
#include "ir/types.h"

// A thread has one word. It holds the stack pointer of the innermost open call, above the depth:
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
  LLVMBasicBlockRef alone = LLVMAppendBasicBlockInContext(emitter->context, finder, ""),
                    hosted = LLVMAppendBasicBlockInContext(emitter->context, finder, "");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(finder));
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, start, ""), alone, hosted);
  LLVMPositionBuilderAtEnd(builder, alone);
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

// A second word holds the last callee, above the length of the run that has led to it. All modules
// share this one, since an interpreter's handlers may lie in many.
enum { LONGEST_RUN = 6, RUN_BITS = 3 };

static LLVMValueRef build_run_address(Emitter *emitter) {
  static const char name[] = CORE_SYMBOL_PREFIX "tail_run";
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

static LLVMValueRef build_run_start(const Emitter *emitter, LLVMValueRef function) {
  return LLVMBuildShl(emitter->builder,
                      LLVMBuildPtrToInt(emitter->builder, function, emitter->i64, ""),
                      LLVMConstInt(emitter->i64, RUN_BITS, false), "");
}

// Adds the call to its run, and returns whether that was still short. `*before` gets the old word.
static LLVMValueRef build_run_test(Emitter *emitter, LLVMValueRef call, LLVMValueRef *before) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef address = build_run_address(emitter),
               longest = LLVMConstInt(emitter->i64, LONGEST_RUN, false);
  *before = LLVMBuildLoad2(builder, emitter->i64, address, "");
  mark_access(emitter->ours, *before);
  LLVMValueRef own = LLVMBuildSub(builder, *before, build_run_start(emitter, ir_function_of(call)),
                                  ""),
               length =
                   LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULE, own, longest, ""),
                                   own, LLVMConstNull(emitter->i64), ""),
               is_short = LLVMBuildICmp(builder, LLVMIntNE, length, longest, "");
  length = LLVMBuildAdd(builder, length, LLVMBuildZExt(builder, is_short, emitter->i64, ""), "");
  build_store(emitter,
              LLVMBuildOr(builder, build_run_start(emitter, LLVMGetCalledValue(call)), length, ""),
              address);
  return is_short;
}

// An exception or a longjmp leaves the word as it was. A frame that lies above the one in the word
// shows that, and starts again from 0. A call that was inlined shares its frame, and adds nothing.
void tail_depth_guard(Emitter *emitter, LLVMValueRef call, bool limits_run) {
  LLVMBuilderRef builder = emitter->builder;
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
  LLVMValueRef run = NULL;
  if (limits_run)
    are_few = LLVMBuildAnd(builder, are_few, build_run_test(emitter, call, &run), "");
  emitter_mark_emitted(emitter);
  mark_access(emitter->ours, word);

  LLVMBasicBlockRef kept = cfg_split_before(builder, call),
                    jump = LLVMInsertBasicBlockInContext(emitter->context, kept, "");
  mark_instruction(emitter->ours, LLVMBuildCondBr(builder, are_few, kept, jump));
  emitter_go_before(emitter, call);
  build_store(emitter, LLVMBuildOr(builder, frame, depth, ""), address);
  // The call may have moved a fiber to another thread.
  emitter_go_after(emitter, call);
  build_store(emitter, word, build_word_address(emitter));
  if (run)
    build_store(emitter, run, build_run_address(emitter));
  LLVMPositionBuilderAtEnd(builder, jump);
}
