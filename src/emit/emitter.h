// The state of emission, and the thin layer over LLVM's builder that all inserted code goes
// through.
#ifndef EMIT_EMITTER_H
#define EMIT_EMITTER_H

#include "plan/facts.h"

// A run's tags in the current function. Those that are always 0 are left out.
typedef struct {
  Map by_value, by_use;
  // From calls to the placeholder for the tag that they return.
  Map returned;
  Values placeholders;
  // The name under which the function sends its result's tag, or null if it cannot.
  LLVMValueRef sender;
} Tags;

// What emission keeps for one run.
typedef struct {
  LLVMValueRef hooks[HOOK_COUNT][PHASE_COUNT][FORM_COUNT];
  // The site table's parts, each made when first needed.
  LLVMValueRef sites, site_list, state;
  Tags tags;
  LLVMValueRef mailbox;
  // The function that gives a kernel's name for its handle, or null until it is needed.
  LLVMValueRef kernel_namer;
  // The variables that hold the memos of the current function.
  Map memos;
} RunOutput;

typedef struct {
  LLVMValueRef alloca;
  LLVMTypeRef type;
  bool is_taken;
} ScratchSlot;

// What emission keeps for the function that it is in.
typedef struct {
  LLVMValueRef function;
  // Its position in each run's `functions`.
  size_t index;
  // A placeholder. What runs on entry goes before it, in the order of emission.
  LLVMValueRef anchor;
  bool is_coroutine;
  // From blocks to the pad of their funclet.
  Map funclets;
  // From invokes to the block on their normal edge.
  Map normal_edges;
  // The branches whose edges have blocks of their own.
  Map split_choices;
  // From original values to what the program now uses, and to the end of their post hook.
  Map replacements, hook_ends;
  // From calls to the callee that hooks have chosen. It takes effect once all runs have had their
  // hooks, each of which is to get the original's name.
  Map callees;
  // From objects to what base_pointer_info returned, in the current run.
  Map base_infos;
  // From the headers of loops to the store that counts their trips.
  Map trip_counts;
  // From allocas to the size and the alignment that a hook asked for.
  Map alloca_sizes, alloca_alignments;
  Values resized_allocas;
  // The allocas that a hook may have written to, which a lifetime marker would undo.
  Values exposed_allocas;
  VECTOR(ScratchSlot) slots;
  // The block that exceptions are to leave through, once a hook stands in it.
  LLVMBasicBlockRef unwind_pad;
  // Holds the calls that come after the hooks of the function's exit.
  Map jumps;
} Body;

enum { SMALL_INTEGERS = 128 };

struct Emitter {
  Plan *plan;
  const Target *target;
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMBuilderRef builder;
  LLVMTypeRef i8, i32, i64, pointer;
  RunOutput *outputs;
  Mark ours;
  // Starts the names of the symbols that we add.
  const char *prefix;
  StringMap strings;
  // From globals whose address a hook may replace to the variable that holds it.
  Map address_holders;
  // Caches whether a compound constant mentions such a global. The value is the constant itself
  // for yes, and the emitter for no.
  Map moved_mentions;
  // The hooks that are called, and those of them that only count.
  Map hook_functions, counting_hooks;
  // The word of emit/tail_depth.c, or the function that finds it; null until it is needed.
  LLVMValueRef tail_depth;
  // The module's flag for __instrumentor_core_note_jump, or null until it is needed.
  LLVMValueRef has_jumped;
  // The function of emit/extents.c, or null until it is needed.
  LLVMValueRef measure;
  // From function types to a function that stands in for a call that is skipped.
  Map idle_functions;
  // From hooks to the functions of emit/guards.c.
  Map guards;
  // The events whose hooks emit/chains.c has taken.
  Map replayed;
  // Looking constants up in LLVM costs more than building the calls that take them.
  LLVMValueRef small_integers[ABI_I64 + 1][SMALL_INTEGERS];
  Body body;
  // What has been emitted since the insertion point was set lies between these two. The mark is
  // null at the start of a block.
  LLVMValueRef mark, next;
};

void emitter_init(Emitter *emitter, Plan *plan);
void emitter_finish(Emitter *emitter);

static inline RunOutput *emitter_output(const Emitter *emitter, const Run *run) {
  return &emitter->outputs[run - emitter->plan->runs.items];
}

// Brackets the emission into one function.
void emitter_enter(Emitter *emitter, LLVMValueRef function);
void emitter_leave(Emitter *emitter);
// Before anything is emitted: what runs on entry is to go before this instruction.
void emitter_move_entry(Emitter *emitter, LLVMValueRef instruction);
// Makes an internal function that only returns, with the module's target attributes.
LLVMValueRef emitter_add_function(Emitter *emitter, const char *name, LLVMTypeRef *parameters,
                                  unsigned count);

// These set the insertion point and the debug location.
void emitter_go_before(Emitter *emitter, LLVMValueRef instruction);
// For an invoke, on its normal edge.
void emitter_go_after(Emitter *emitter, LLVMValueRef instruction);
void emitter_go_to_entry(Emitter *emitter);
// After what is there already. The terminator is a br or a switch, or an invoke that returns.
void emitter_go_to_edge(Emitter *emitter, LLVMValueRef terminator, unsigned successor);
void emitter_go_to_block(Emitter *emitter, LLVMBasicBlockRef block);
// Splits the block before the instruction, with a branch on the condition. The builder is left in
// the empty block that runs if the condition holds. `is_likely` says whether it usually does.
void emitter_branch_aside(Emitter *emitter, LLVMValueRef instruction, LLVMValueRef condition,
                          bool is_likely);
LLVMValueRef emitter_last_instruction(const Emitter *emitter);
// Marks what has been emitted since the insertion point was set, for a later rewrite to pass over.
void emitter_mark_emitted(const Emitter *emitter);

// Stack memory that is ours for the whole function.
LLVMValueRef emitter_add_variable(Emitter *emitter, LLVMTypeRef type);
// Stack memory that is ours until emitter_release_slots, and is then used again.
LLVMValueRef emitter_take_slot(Emitter *emitter, LLVMTypeRef type);
void emitter_release_slots(Emitter *emitter);

// What the program now uses in the place of `original`.
LLVMValueRef emitter_current(const Emitter *emitter, LLVMValueRef original);
// Replaces the uses of `value`, which stands for `original`, except in what was emitted since the
// insertion point was set.
void emitter_replace_uses(Emitter *emitter, LLVMValueRef original, LLVMValueRef value,
                          LLVMValueRef replacement);

// An empty function of our own, for the same processor as `model`. Our prefix goes before the name.
LLVMValueRef emit_helper(Emitter *emitter, const char *name, LLVMTypeRef type, LLVMValueRef model);
// Inside a funclet, the call gets the bundle without which it would be dropped.
LLVMValueRef emit_function_call(Emitter *emitter, LLVMValueRef function, LLVMValueRef *arguments,
                                unsigned count);
// An i64.
LLVMValueRef emit_size(Emitter *emitter, TypeSize size);
// A shared constant, as a pointer in address space 0.
LLVMValueRef emit_string(Emitter *emitter, const char *string);

#endif
