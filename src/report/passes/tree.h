// The records as a tree: the call paths, or else file, function and line.
#ifndef REPORT_PASSES_TREE_H
#define REPORT_PASSES_TREE_H

#include "report/passes/names.h"

typedef enum {
  // Calls of one function are one node, from whichever lines. Children are heaviest first.
  TREE_OF_FUNCTIONS,
  // The same, with a node for each line of call.
  TREE_OF_CALLS,
  // From the function that a record is charged to, up through its callers. Each is at the line of
  // its call.
  TREE_OF_CALLERS,
  // The paths just as they are, in their order, and without the sites.
  TREE_OF_PATHS,
} TreeKind;

typedef struct Node {
  const struct Node *parent;
  const Location *place;
  // In a divided report, each owner's part hangs under a node of its own.
  const Owner *owner;
  VECTOR(struct Node *) children;
  // Weights. Of each pair, the second is that of the base.
  uint64_t own[2], total[2];
  MetricSet present;
  bool is_inlined;
  // Only in a TREE_OF_PATHS.
  ResultSeries history;
  // Its own, but those that the tree sums hold those of its children.
  uint64_t values[];
} Node;

typedef struct {
  const Results *results;
  TreeKind kind;
  // What its nodes weigh, and the values that each has for all under it.
  MetricSet weight, summed;
  Node *root;
  // The root is the first of the nodes.
  Pool places, nodes;
  StringMap strings;
  Names names;
} Tree;

// It must stay where it is.
void tree_init(Tree *tree, const Results *results, TreeKind kind);
// The same, with another weight than the layout's.
void tree_init_by(Tree *tree, const Results *results, TreeKind kind, MetricSet weight);
// The result is the caller's to free.
char *tree_label(Tree *tree, const Node *node, bool is_full);
void tree_finish(Tree *tree);

#endif
