// Control flow: walking it, and the edits for which LLVM-C has no call.
#ifndef IR_CFG_H
#define IR_CFG_H

#include "ir/llvm.h"
#include "support/map.h"

// The reachable blocks, depth first with successors in order, in reverse post-order.
Blocks cfg_reverse_post_order(LLVMValueRef function);
bool cfg_has_loop(const Blocks *reverse_post_order);

// The first instruction that others may go before, past PHIs and pads. Null in a catchswitch block.
LLVMValueRef cfg_first_insertion_point(LLVMBasicBlockRef block);
// The last instruction that others may go before.
LLVMValueRef cfg_last_insertion_point(LLVMBasicBlockRef block);
// Moves the fixed allocas and their like to the very start of the function. Inlining splits the
// entry block, and an alloca that came after the split would become dynamic.
void cfg_gather_frame(LLVMBuilderRef builder, LLVMValueRef function);

// Whether the function's personality handles exceptions with funclets, as on Windows.
bool cfg_uses_funclets(LLVMValueRef function);
// Maps each block inside a funclet to its pad.
void cfg_find_funclets(LLVMValueRef function, Map *pads);

// Puts a block that holds only a branch on an edge, which must be the only one between its blocks.
LLVMBasicBlockRef cfg_split_edge(LLVMBuilderRef builder, LLVMValueRef terminator,
                                 unsigned successor);
// Gives each way out of a br or a switch a block of its own, which holds only a branch.
void cfg_split_edges(LLVMBuilderRef builder, LLVMValueRef choice);
// Moves the instruction and all after it to a new block, which it returns. The builder is left at
// the end of the old one, which has no terminator.
LLVMBasicBlockRef cfg_split_before(LLVMBuilderRef builder, LLVMValueRef instruction);
// Turns a call into an invoke that unwinds to `pad`. What precedes it moves to a new block.
void cfg_convert_to_invoke(LLVMBuilderRef builder, LLVMValueRef call, LLVMBasicBlockRef pad);

#endif
