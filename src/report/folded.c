// One line for each stack, "outer;inner WEIGHT", as flame graph tools read it.
#include "report/formats.h"

#include "report/tables.h"

#include <inttypes.h>

static void append_stacks(Text *text, const Layout *layout, const Row *node, Text *stack) {
  size_t length = stack->length;
  FOR_EACH (child, &node->children) {
    char *label = flame_label(*child);
    stack->length = length;
    text_append(stack, length ? ";" : "");
    report_append_name(stack, label, ";");
    free(label);
    if (row_weight(layout, *child))
      text_printf(text, "%s %" PRIu64 "\n", stack->data, row_weight(layout, *child));
    append_stacks(text, layout, *child, stack);
  }
}

// The stacks of several tools each start with their tool.
void report_append_folded(Text *text, const Report *report) {
  FOR_EACH (results, report) {
    Flame flame;
    flame_init(&flame, *results);
    Text stack = {0};
    report_append_name(&stack, report->count > 1 ? (*results)->tool : "", ";");
    append_stacks(text, &(*results)->layout, flame.root, &stack);
    text_finish(&stack);
    flame_finish(&flame);
  }
}
