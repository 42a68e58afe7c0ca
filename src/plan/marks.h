// The marks that a rewrite leaves, by which a later one knows what is not the program's own.
#ifndef PLAN_MARKS_H
#define PLAN_MARKS_H

#include "catalog/options.h"
#include "ir/llvm.h"

// Notes that hooks with this prefix are called. `suffix` is that of their runtime, or null.
void module_note_hooks(LLVMModuleRef module, const char *prefix, const char *suffix);
// With a null `suffix`, whether it has had any hooks with the prefix; else whether it has had that
// runtime, or hooks that left no marks.
bool module_has_had(LLVMModuleRef module, const char *prefix, const char *suffix);
bool module_is_instrumented(LLVMModuleRef module);

// Marks a function that nothing calls, and that only stands for the lines of one that has no code.
#define UNCOMPILED_ATTRIBUTE "instrumentor-uncompiled"

// Marks the functions of emit/ifuncs.c.
#define DEFERRAL_ATTRIBUTE "instrumentor-deferral"

typedef struct {
  unsigned kind;
  LLVMValueRef node;
} Mark;

Mark mark_in(LLVMContextRef context);
void mark_instruction(Mark mark, LLVMValueRef instruction);
// Marks all its instructions, so that they are known wherever they are inlined.
void mark_body(LLVMValueRef function);
// For a block that was put on an edge, and so far holds only its jump.
void mark_edge(Mark mark, LLVMBasicBlockRef block);
// Calls of a hook need no mark of their own.
void mark_hook(LLVMValueRef function);
bool function_is_hook(LLVMValueRef function);
// For a load or a store. The optimiser may merge two of them, and then drops marks of the usual
// kind.
void mark_access(Mark mark, LLVMValueRef access);

bool instruction_is_ours(Mark mark, LLVMValueRef instruction);
// Whether it came with an inlined hook.
bool block_is_ours(Mark mark, LLVMBasicBlockRef block);

// For count/postponed.h. The nth KitModule of that kind has this name, and the nth address space
// from the first. No target has those spaces.
#define POSTPONED_NAME DEFAULT_PREFIX "postponed.%zu"
enum { FIRST_POSTPONED_SPACE = 0xc0de };

// Null if there are not so many.
LLVMValueRef module_postponed_counters(LLVMModuleRef module, size_t position);
// 0 unless it is a store that stands for an add to a counter.
unsigned postponed_space_of(LLVMValueRef instruction);

// The test of a chain of arithmetic has this, with the name of the function that it will call.
#define REPLAY_ATTRIBUTE "instrumentor-replay"
// Null unless the function is such a test.
LLVMValueRef replay_of_test(LLVMValueRef function);

#endif
