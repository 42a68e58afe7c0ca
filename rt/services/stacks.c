#include "services/stacks.h"

#define UNKNOWN_CODE "(code in no file)"

// The linker script puts this after the core's code.
extern const char end_of_code[];

Step stack_label(Process *process, const char *name, int32_t category) {
  const Label *label = label_find(process, name, category);
  return (Step){.site = label ? &label->site : NULL};
}

void stack_insert(Stack *stack, size_t position, Step step) {
  if (stack->count == MOST_STEPS || (!step.site && !step.mapping))
    return;
  for (size_t i = stack->count++; i > position; i--)
    stack->steps[i] = stack->steps[i - 1];
  stack->steps[position] = step;
}

// The last are the likeliest to repeat.
static bool has_step(const Step *steps, size_t count, const Step *step) {
  while (count &&
         (steps[count - 1].address != step->address || steps[count - 1].mapping != step->mapping ||
          steps[count - 1].site != step->site))
    count--;
  return count;
}

void stack_drop_repeats(Stack *stack) {
  size_t count = 0;
  for (size_t i = 0; i < stack->count; i++) {
    const Step *step = &stack->steps[i];
    // A region stands between two steps of one frame, and the step before a site holds the site.
    bool is_needed = i + 1 == stack->count || step->site || step->is_same_frame || step[1].site;
    if (is_needed || !has_step(stack->steps, count, step))
      stack->steps[count++] = *step;
  }
  stack->count = count;
}

bool stack_skips(const Range *skipped, uintptr_t address) {
  return skipped && (range_holds(*skipped, address) ||
                     (address >= (uintptr_t)&core_anchor && address < (uintptr_t)end_of_code));
}

static Step step_of(Process *process, const StackFrame *frame) {
  if (frame->is_signal || !frame->mapping)
    return stack_label(process, frame->is_signal ? RESULT_SIGNAL : UNKNOWN_CODE,
                       INSTRUMENTOR_CATEGORY_NONE);
  return (Step){frame->mapping, NULL, (uint32_t)(frame->address - frame->mapping->bias),
                (uint32_t)(frame->function - frame->mapping->bias), .cfa = frame->cfa};
}

void stack_reverse(Stack *stack) {
  for (size_t i = 0; i < stack->count / 2; i++) {
    Step inner = stack->steps[i];
    stack->steps[i] = stack->steps[stack->count - 1 - i];
    stack->steps[stack->count - 1 - i] = inner;
  }
}

// A fiber's stack ends in whatever its maker has left there.
static bool is_on_fiber(const Unwinder *unwinder) {
  const StackBounds *own = unwinder->peeker.stack;
  return own && !stack_bounds_hold(own, unwinder->registers.sp);
}

void stack_read(Stack *stack, Unwinder *unwinder, const Range *skipped) {
  // A sample of a longer walk would take a good part of its period.
  enum { LONGEST_WALK = 1 << 13, KEPT_WHOLE = MOST_FRAMES / 2 };
  StackFrame frame;
  size_t walked = 0, up_to_known_code = 1;
  Step recursion = {0};
  for (stack->count = 0;
       stack->count < MOST_FRAMES && walked++ < LONGEST_WALK && unwinder_next(unwinder, &frame);) {
    if (stack_skips(skipped, frame.address))
      continue;
    Step step = step_of(unwinder->process, &frame);
    bool is_known_code = step.mapping;
    if (stack->count >= KEPT_WHOLE && has_step(stack->steps, stack->count, &step)) {
      if (!recursion.site)
        recursion = stack_label(unwinder->process, RESULT_RECURSION, INSTRUMENTOR_CATEGORY_NONE);
      step = recursion;
    }
    bool repeats =
        stack->count && !step.mapping && stack->steps[stack->count - 1].site == step.site;
    if (!repeats && (step.mapping || step.site))
      stack->steps[stack->count++] = step;
    up_to_known_code = is_known_code ? stack->count : up_to_known_code;
  }
  stack->count = up_to_known_code < stack->count ? up_to_known_code : stack->count;
  stack_reverse(stack);
  if (!unwinder->has_ended)
    stack_insert(stack, 0,
                 stack_label(unwinder->process, RESULT_FOLDED, INSTRUMENTOR_CATEGORY_NONE));
  else if (!stack->count || (!unwinder->is_complete && !is_on_fiber(unwinder)))
    stack_insert(
        stack, 0,
        stack_label(unwinder->process, RESULT_UNKNOWN_CALLERS, INSTRUMENTOR_CATEGORY_NONE));
}
