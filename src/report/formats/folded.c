// One line for each stack, "outer;inner WEIGHT", as flame graph tools read it. With a base, its
// weight stands first.
#include "report/formats/formats.h"

#include "report/passes/tree.h"

#include <inttypes.h>

static void write_stacks(Sink *sink, Tree *tree, Text *stack, const Node *node) {
  size_t length = stack->length;
  FOR_EACH (child, &node->children) {
    char *label = tree_title(tree, *child, true);
    stack->length = length;
    text_append(stack, length ? ";" : "");
    text_append_name(stack, label, ";");
    free(label);
    const uint64_t *own = (*child)->own;
    if (tree->results->base && (own[0] || own[1]))
      text_printf(&sink->text, "%s %" PRIu64 " %" PRIu64 "\n", stack->data, own[1], own[0]);
    else if (own[0])
      text_printf(&sink->text, "%s %" PRIu64 "\n", stack->data, own[0]);
    sink_drain(sink);
    write_stacks(sink, tree, stack, *child);
  }
}

// The stacks of several tools each start with their tool.
void report_write_folded(Sink *sink, const Report *report) {
  FOR_EACH (results, report) {
    Tree tree;
    Text stack = {0};
    tree_init(&tree, *results, TREE_OF_FUNCTIONS);
    text_append_name(&stack, report->count > 1 ? (*results)->tool : "", ";");
    write_stacks(sink, &tree, &stack, tree.root);
    text_finish(&stack);
    tree_finish(&tree);
  }
}
