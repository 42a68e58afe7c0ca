// A thread's stack as a list of steps, which a path is made from.
#ifndef RT_SERVICES_STACKS_H
#define RT_SERVICES_STACKS_H

#include "services/labels.h"
#include "services/ranges.h"
#include "services/unwinder.h"

typedef struct {
  // It has one of these. A site is one that outlives its library, such as a label's.
  const Mapping *mapping;
  const struct instrumentor_site *site;
  // In the mapping's file: the instruction, and the start of its function. With a hook's site,
  // the first is its id, since each inlined copy of a line has a site of its own.
  uint32_t address, function;
  uintptr_t cfa;
  // See PLACE_OF_SAME_FRAME.
  bool is_same_frame;
} Step;

// The rest is room for regions, and for a site.
enum { MOST_FRAMES = RESULT_DEEPEST_PATH - 64, MOST_STEPS = RESULT_DEEPEST_PATH };

typedef struct Stack {
  size_t count;
  // Outermost first.
  Step steps[MOST_STEPS];
} Stack;

// Whether the code is not the program's, but the core's or in that range. False with no range.
bool stack_skips(const Range *skipped, uintptr_t address);
// Of a stack that is too deep, it puts a label for the frames that repeat. `skipped` may be null,
// and then no code is left out.
void stack_read(Stack *stack, Unwinder *unwinder, const Range *skipped);
// Moves the later steps on. It does nothing if the stack is full, or there is no label.
void stack_insert(Stack *stack, size_t position, Step step);
void stack_reverse(Stack *stack);
// It has no site if there is no memory.
Step stack_label(Process *process, const char *name, int32_t category);
// Keeps only the first of the steps that are the same, and the last.
void stack_drop_repeats(Stack *stack);

// Whether the two are the same call of the same function, at whichever instruction.
static inline bool steps_are_one_frame(const Step *left, const Step *right) {
  return left->cfa == right->cfa && left->function == right->function &&
         left->mapping == right->mapping && left->site == right->site;
}

#endif
