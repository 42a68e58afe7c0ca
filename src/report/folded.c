// One line for each stack, "outer;inner WEIGHT", as flame graph tools read it.
#include "report/formats.h"

#include <inttypes.h>

static void append_stacks(Text *text, const ResultKind *kind, const Row *node, Text *stack) {
  size_t length = stack->length;
  FOR_EACH (child, &node->children) {
    char *label = flame_label(*child);
    stack->length = length;
    text_append(stack, length ? ";" : "");
    report_append_name(stack, label, ";");
    free(label);
    if (row_weight(kind, *child))
      text_printf(text, "%s %" PRIu64 "\n", stack->data, row_weight(kind, *child));
    append_stacks(text, kind, *child, stack);
  }
}

void report_append_folded(Text *text, const Results *results) {
  Flame flame;
  flame_init(&flame, results);
  Text stack = {0};
  append_stacks(text, results->kind, flame.root, &stack);
  text_finish(&stack);
  flame_finish(&flame);
}
