#include "report/rows.h"

#include <stdio.h>

static bool precedes(Way left, Way right) {
  return left.branch != right.branch ? left.branch < right.branch
                                     : left.successor < right.successor;
}

void ways_add(Ways *ways, Way added) {
  size_t low = 0;
  for (size_t high = ways->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (precedes(ways->items[middle], added))
      low = middle + 1;
    else
      high = middle;
  }
  if (low < ways->count && !precedes(added, ways->items[low])) {
    ways->items[low].count += added.count;
    return;
  }
  vector_push(ways, added);
  memmove(ways->items + low + 1, ways->items + low, (ways->count - 1 - low) * sizeof(Way));
  ways->items[low] = added;
}

Row *row_set_get(RowSet *set, Row *parent, Key key) {
  char name[128];
  snprintf(name, sizeof name, "%p %p %p %p %p %u", (void *)parent, (const void *)key.kernel,
           (const void *)key.function, (const void *)key.file, (const void *)key.label, key.line);
  Row *row = string_map_get(&set->index, name);
  if (row)
    return row;
  row = allocate(1, sizeof *row);
  *row = (Row){.key = key, .parent = parent};
  string_map_put(&set->index, name, row);
  vector_push(&set->rows, row);
  if (parent)
    vector_push(&parent->children, row);
  return row;
}

void row_set_finish(RowSet *set) {
  FOR_EACH (row, &set->rows) {
    vector_finish(&(*row)->children);
    vector_finish(&(*row)->ways);
    free(*row);
  }
  vector_finish(&set->rows);
  string_map_finish(&set->index);
}

void row_add(Row *row, const Row *added) {
  for (int i = 0; i < MOST_METRICS; i++)
    row->values[i] += added->values[i];
  row->present |= added->present;
}

uint64_t row_weight(const Layout *layout, const Row *row) {
  uint64_t weight = 0;
  for (int i = 0; i < MOST_METRICS; i++)
    weight += layout->weight & 1U << i ? row->values[i] : 0;
  return weight;
}
