// The records as a tree: the call paths, or else file, function and line.
#ifndef REPORT_PASSES_TREE_H
#define REPORT_PASSES_TREE_H

#include "report/passes/names.h"

typedef enum {
  // Calls of one function are one node, from whichever lines. Children are heaviest first, or
  // with a base, in the order of their changes.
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
  // How many nodes came before it.
  size_t number;
  // The first location that has led to it. With a base, `place` has only what both runs share.
  const Location *origin;
  // Weights. Of each pair, the second is that of the base.
  uint64_t own[2], total[2];
  // The noise of the total; or with a base, of its change. See noise.h.
  double noise;
  // The largest change beyond its noise, of this node or of one under it.
  uint64_t change;
  MetricSet present;
  // The lines of its calls, if `place` has none since the node stands for them all.
  LineSet call_lines;
  bool is_inlined;
  // Only in a TREE_OF_PATHS.
  ResultSeries history;
  // The node's own values. A metric that the tree sums has the children's too.
  uint64_t values[];
} Node;

typedef struct {
  const Results *results;
  TreeKind kind;
  // What its nodes weigh, and the values that each has for all under it.
  MetricSet weight, summed;
  bool has_noise;
  Node *root;
  // The root is the first of the nodes.
  Pool places, nodes, line_sets;
  StringMap strings;
  Names names;
} Tree;

// It must stay where it is.
void tree_init(Tree *tree, const Results *results, TreeKind kind);
// What each node has of this weight by itself, by its number. The profile is that of `side`, or of
// one of its batches; and that is the tree's results or their base. The caller frees the list.
uint64_t *tree_weigh(Tree *tree, const Results *side, const Profile *profile, MetricSet weight);
// Adds each node's number in the list to those of its ancestors.
void tree_add_up(const Tree *tree, uint64_t *weights);
// Negative if the first is more worth showing. No node is more so than its parent.
int node_compare_interest(const Node *left, const Node *right);
// The caller frees what these two return. The first is as in "a.c:7,9", or empty.
char *tree_call_lines(Tree *tree, const Node *node);
char *tree_title(Tree *tree, const Node *node, bool is_full);
void tree_finish(Tree *tree);

#endif
