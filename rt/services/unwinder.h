// Walks a stack outwards, by the unwind tables, or else by frame pointers. It takes no lock and
// never faults, so it is safe in a signal handler.
#ifndef RT_SERVICES_UNWINDER_H
#define RT_SERVICES_UNWINDER_H

#include "services/processor.h"
#include "services/unwind_tables.h"

enum { RECENT_MAPPINGS = 6 };

// Start with the first three set.
typedef struct {
  Process *process;
  Peeker peeker;
  // The registers of the next frame.
  Registers registers;
  // Its pc is a return address, and so lies after the instruction that it is running.
  bool is_after_call;
  bool has_ended;
  // It has ended at the thread's first frame, and not because it has lost the way.
  bool is_complete;
  // Where on the stack a return address was guessed to be, for want of the frame pointer; or 0. A
  // walk that starts with this set guesses only above it.
  uintptr_t guess;
  // Mappings that this stack has code in, and that so stay loaded.
  const Mapping *recent[RECENT_MAPPINGS];
  size_t mapping_count;
} Unwinder;

typedef struct {
  // Null if the code is in no file.
  const Mapping *mapping;
  // Within the instruction that it is running; and the start of its function, or else the same.
  uintptr_t address, function;
  // The caller's stack pointer, or 0 if that is not known.
  uintptr_t cfa;
  // It is no function's, but that of a signal.
  bool is_signal;
} StackFrame;

// The rule for a return address. False if the tables have none, or it is that of a signal.
bool unwinder_rule_after_call(Unwinder *unwinder, uintptr_t pc, UnwindRule *rule);
// False if there is no further frame.
bool unwinder_next(Unwinder *unwinder, StackFrame *frame);

#endif
