// What the steps that put counters into one function share. place.c runs them.
#ifndef COUNT_PLACEMENT_H
#define COUNT_PLACEMENT_H

#include "count/access.h"
#include "count/effects.h"
#include "count/table.h"
#include "plan/graph.h"

// A call that asks for a count. In the end, it has counted `factor` times the value.
typedef struct {
  LLVMValueRef amount;
  Value value;
  uint64_t factor;
} Count;

// What all the functions of a module have in common.
typedef struct {
  Access *access;
  // Its `counts` map each call that asks for a count to its Count.
  Effects *effects;
  CountTable *table;
  // The functions that expect their callers to have bound the counters.
  Map called_bound;
  // The counters have been chosen, and are stores that stand for adds. See count/postponed.h.
  bool completes;
  // The code is yet to be optimised, so calls of small functions will go.
  bool is_early;
  // A count must be 0 exactly if its code never began, wherever a thread is stopped.
  bool is_strict;
} Placer;

// Code that adds to a counter. Without an amount, `before` is a store that stands for the add.
typedef struct {
  LLVMValueRef before, amount;
  uint32_t node, counter;
  // From here to the function's return, nothing can fault or be seen.
  bool has_quiet_end;
  // The stack slot that holds its total for a while, or null if it goes straight to memory.
  LLVMValueRef total;
} Increment;

// What is known of a block, and of the loop that it heads.
typedef struct {
  // The counters as the block leaves them, or null if they would have to be read again.
  LLVMValueRef counters;
  // It is entered from a call that may have changed the thread.
  bool must_bind;
  // Only an exception leads to it.
  bool is_unwinding;
  // From its start to the function's return, nothing can fault or be seen.
  bool has_quiet_end;
  // The worst call in the loop and its inner loops; and whether the loop may wait for another
  // thread.
  Effect loop_effect;
  bool may_wait;
  // The stack slot that counts the trips of the current strip, if the loop keeps totals.
  LLVMValueRef trips;
} Notes;

typedef struct {
  const Placer *placer;
  Access *access;
  LLVMValueRef function;
  Graph graph;
  // One for each node of the graph.
  Notes *notes;
  // In the order of the graph and its instructions.
  VECTOR(Increment) increments;
  // It has a loop, or does more than compute and store to its own locals.
  bool is_busy;
} Placement;

#endif
