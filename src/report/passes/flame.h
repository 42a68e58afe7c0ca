// A tree for a flame graph: the call paths, or else file, function and line.
#ifndef REPORT_PASSES_FLAME_H
#define REPORT_PASSES_FLAME_H

#include "report/passes/names.h"

// A node's values are its own. Of each pair, the second is that of the base.
typedef struct {
  uint64_t own[2], total[2];
} FlameWeights;

typedef struct {
  const Results *results;
  // Children are heaviest first.
  Row root;
  RowSet nodes;
  StringMap strings;
  Names names;
  // From nodes to their FlameWeights.
  Map weights;
} Flame;

// It must stay where it is.
void flame_init(Flame *flame, const Results *results);
const FlameWeights *flame_weights(const Flame *flame, const Row *node);
// The result is the caller's to free.
char *flame_label(Flame *flame, const Row *node, bool is_full);
void flame_finish(Flame *flame);

#endif
