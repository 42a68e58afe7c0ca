// Properties of instructions, as the ABI's numbers where hooks receive them.
#ifndef IR_INSTRUCTIONS_H
#define IR_INSTRUCTIONS_H

#include "ir/target.h"

// 0 unless it is a cast, an arithmetic operation or a comparison that hooks see.
int instruction_opcode(LLVMValueRef instruction);
int instruction_predicate(LLVMValueRef comparison);

// Null unless it is a load, a store or an atomicrmw.
LLVMValueRef accessed_address(LLVMValueRef instruction);
int access_ordering(LLVMValueRef access);
int access_sync_scope(LLVMValueRef access);
int atomicrmw_operation(LLVMValueRef atomicrmw);

// Such a pointer may only be loaded from, stored to and passed as swifterror.
bool value_is_swifterror(LLVMValueRef value);
// Whether the alloca is the block of arguments for a call.
bool alloca_is_inalloca(LLVMValueRef alloca);

// An instruction or a constant expression.
bool value_is_gep(LLVMValueRef value);
// Adds the bytes of its constant steps. False if it has others too.
bool gep_add_offset(const Target *target, LLVMValueRef gep, uint64_t *offset);
// The variable whose life the marker starts or ends.
LLVMValueRef lifetime_variable(LLVMValueRef marker);
bool is_lifetime_marker(LLVMValueRef value);
// Whether a value pack holds this parameter of the function or the call.
bool parameter_is_packed(const Target *target, LLVMValueRef holder, unsigned position);
// The llvm.loop metadata of a jump back, or null.
LLVMValueRef instruction_loop_notes(LLVMValueRef jump);
void instruction_move_loop_notes(LLVMValueRef from, LLVMValueRef to);

// A load, or arithmetic on numbers or addresses.
bool instruction_only_computes(LLVMValueRef value);
// A conditional br or a switch.
bool instruction_is_choice(LLVMValueRef instruction);
// Whether it is a call or an invoke.
bool instruction_is_call(LLVMValueRef instruction);
// Whether the use is that of a call for what it calls.
bool use_is_callee(LLVMUseRef use);
// The full name of the intrinsic that `value` calls, or "".
const char *called_intrinsic(LLVMValueRef value);
// Whether nothing may stand between this call and the ret after it.
bool call_must_precede_return(LLVMValueRef instruction);
// Whether no code can be put after this call in its block.
bool call_ends_block(LLVMValueRef instruction);
// Whether it is a call that only informs or asks the compiler, and so needs its operands as they
// are.
bool call_is_marker(LLVMValueRef instruction);
// Whether the compiler answers calls of the function, and then drops the code for other answers.
bool function_is_compile_time_query(LLVMValueRef function);

bool function_is_kernel(LLVMValueRef function);
// Whether its module never takes its address.
bool function_is_only_called(LLVMValueRef function);
// Whether the intrinsic is one of a particular architecture.
bool intrinsic_is_for_target(const char *name);

// Builds the same call without its fast-math flags; with `normal` and `unwind`, as an invoke.
LLVMValueRef call_build_again(LLVMBuilderRef builder, LLVMValueRef call, LLVMBasicBlockRef normal,
                              LLVMBasicBlockRef unwind);
// Moves an instruction to the builder's position, with its name and location.
void instruction_move(LLVMBuilderRef builder, LLVMValueRef instruction);
// Gives `successor` the name, metadata and uses of `instruction`, which is erased.
void instruction_supersede(LLVMValueRef instruction, LLVMValueRef successor);

// Also takes the instruction's location, or else one in its function, without which a call that can
// be inlined does not verify.
void builder_go_before(LLVMBuilderRef builder, LLVMValueRef instruction);
// Ends the block with a branch to two new ones. The builder goes on where the condition holds.
// Returns the block for where it does not.
LLVMBasicBlockRef build_if(LLVMBuilderRef builder, LLVMValueRef condition);
// Tells the code generator that the branch nearly always goes its first way.
void branch_expect_first(LLVMValueRef branch);

// A call of inline assembly, in AT&T's syntax.
LLVMValueRef build_assembly(LLVMBuilderRef builder, LLVMTypeRef type, const char *code,
                            const char *constraints, bool has_effects, LLVMValueRef *operands);
// `overload` is null for one that has only one type.
LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef overload,
                             LLVMValueRef *arguments, unsigned count);

#endif
