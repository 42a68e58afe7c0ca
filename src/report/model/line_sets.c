#include "report/model/line_sets.h"

#include <string.h>

Pool line_sets_create(void) {
  return (Pool){offsetof(LineEntry, whole), .item_size = sizeof(LineEntry)};
}

const LineEntry *line_set_first(const Pool *sets, LineSet set) {
  return set ? pool_at(sets, set - 1) : NULL;
}

static LineSet prepend(Pool *sets, const char *file, uint32_t line, LineSet rest) {
  LineEntry *entry = pool_get(sets, &(LineEntry){file, line, .rest = rest});
  entry->whole = entry->whole ? entry->whole : sets->count;
  return (LineSet)entry->whole;
}

static int compare_lines(const LineEntry *left, const LineEntry *right) {
  return left->file != right->file ? strcmp(left->file, right->file)
                                   : ORDER(left->line, right->line);
}

// The two lists are in order, and so are merged in one pass.
static LineSet merge(Pool *sets, const LineEntry *left, const Pool *from, const LineEntry *right) {
  VECTOR(const LineEntry *) front = {0};
  while (right) {
    int order = left ? compare_lines(left, right) : 1;
    vector_push(&front, order <= 0 ? left : right);
    left = order <= 0 ? line_set_first(sets, left->rest) : left;
    right = order >= 0 ? line_set_first(from, right->rest) : right;
  }
  LineSet merged = left ? (LineSet)left->whole : 0;
  for (size_t i = front.count; i--;)
    merged = prepend(sets, front.items[i]->file, front.items[i]->line, merged);
  vector_finish(&front);
  return merged;
}

LineSet line_set_add(Pool *sets, LineSet set, const char *file, uint32_t line) {
  return merge(sets, line_set_first(sets, set), sets, &(LineEntry){file, .line = line});
}

LineSet line_set_unite(Pool *sets, LineSet set, const Pool *from, LineSet added) {
  return merge(sets, line_set_first(sets, set), from, line_set_first(from, added));
}
