// The calls that the compiler would turn into jumps, were nothing inserted after them.
#ifndef PLAN_TAILS_H
#define PLAN_TAILS_H

#include "ir/llvm.h"
#include "support/map.h"

// The one way from a call to its function's return.
typedef struct {
  // Its instructions in order, less the jumps and the PHIs. The last is the ret.
  Values steps;
  // From its PHIs, and its loads of constants that it has stored, to their values on this way.
  Map values;
} Tail;

// False if the way is not known before the program runs, or is too long. Either way, the caller
// finishes the tail.
bool tail_follow(LLVMValueRef call, Tail *tail);
LLVMValueRef tail_resolve(const Tail *tail, LLVMValueRef value);
// The local variable that a step loads or stores, or null.
LLVMValueRef tail_step_variable(LLVMValueRef step);
void tail_finish(Tail *tail);

// What a tail call may lead to. Each is worse than the one before.
typedef enum {
  CHAIN_UNKNOWN,
  // Only a few more tail calls.
  CHAIN_ENDS,
  // A few, and then a function of another module.
  CHAIN_LEAVES_MODULE,
  // A few, and then a call through a pointer.
  CHAIN_REACHES_POINTER,
  // A cycle, or more calls than we follow.
  CHAIN_MAY_GO_ON
} TailChain;

typedef struct {
  Values calls;
  // The address of a local may have got out, so only the optimiser can tell if the calls can jump.
  bool may_share_frame;
  // They need care even if no hook follows them. One has an earlier rewrite's counts after it. Or
  // the function returns a struct: once its fields are in registers of their own, the optimiser may
  // fail to see that they are the callee's result.
  bool needs_help;
  // The worst of its calls.
  TailChain chain;
} TailCalls;

typedef struct {
  // From functions to their TailCalls, if they have any.
  Map by_function;
  VECTOR(TailCalls *) all;
  // From the calls to their TailChains.
  Map chains;
} Tails;

// In optimised code they are among the calls that are marked `tail`.
Tails tails_find(LLVMModuleRef module, bool is_optimised_next);
void tails_finish(Tails *tails);

#endif
