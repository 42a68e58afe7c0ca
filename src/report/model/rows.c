#include "report/model/rows.h"

const char no_text[] = "";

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

Key key_reduce(Key key, unsigned parts) {
  return (Key){parts & PART_FUNCTION ? key.function : no_text,
               parts & PART_FILE ? key.file : no_text,
               parts & PART_LABEL ? key.label : no_text,
               parts & (PART_FUNCTION | PART_CATEGORY) ? key.category : no_text,
               parts & PART_OWNER ? key.owner : NULL,
               parts & PART_LINE ? key.line : 0,
               false};
}

bool keys_equal(const Key *left, const Key *right) {
  return left->function == right->function && left->file == right->file &&
         left->line == right->line && left->label == right->label &&
         left->category == right->category && left->owner == right->owner &&
         left->is_line == right->is_line;
}

// The slot that holds the row, or the empty one where it belongs.
static Row **probe(const RowSet *set, const Row *parent, const Key *key) {
  const uintptr_t words[] = {(uintptr_t)parent,     (uintptr_t)key->function, (uintptr_t)key->file,
                             (uintptr_t)key->label, (uintptr_t)key->owner,    key->line};
  uint64_t hash = 0;
  FOR_EACH_IN_ARRAY (word, words)
    hash = ((hash >> 32 ^ hash) + *word) * UINT64_C(0x9e3779b97f4a7c15);
  for (size_t index = (size_t)(hash >> 32);; index++) {
    Row **slot = &set->slots[index & (set->slot_count - 1)];
    if (!*slot || ((*slot)->parent == parent && keys_equal(&(*slot)->key, key)))
      return slot;
  }
}

Row *row_set_get(RowSet *set, Row *parent, Key key) {
  if (2 * set->rows.count >= set->slot_count) {
    free(set->slots);
    set->slot_count = set->slot_count ? 2 * set->slot_count : 16;
    set->slots = allocate(set->slot_count, sizeof(Row *));
    FOR_EACH (row, &set->rows)
      *probe(set, (*row)->parent, &(*row)->key) = *row;
  }
  Row **slot = probe(set, parent, &key);
  if (*slot)
    return *slot;
  *slot = allocate(1, sizeof(Row));
  **slot = (Row){.key = key, .parent = parent};
  vector_push(&set->rows, *slot);
  if (parent)
    vector_push(&parent->children, *slot);
  return *slot;
}

Row *row_set_find(const RowSet *set, Key key) {
  return set->slot_count ? *probe(set, NULL, &key) : NULL;
}

void row_set_finish(RowSet *set) {
  FOR_EACH (row, &set->rows) {
    vector_finish(&(*row)->children);
    vector_finish(&(*row)->ways);
    vector_finish(&(*row)->shares);
    free(*row);
  }
  vector_finish(&set->rows);
  free(set->slots);
  *set = (RowSet){0};
}

// Some columns go down as well as up, so sums wrap round.
void row_add(const Layout *layout, Row *row, const Row *added) {
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    Merging merging = layout->metrics.items[i].merging;
    uint64_t value = added->values[i];
    if (merging == MERGE_SUM)
      row->values[i] += value;
    else if (added->present >> i & 1 &&
             (!(row->present >> i & 1) || (merging == MERGE_LEAST) == (value < row->values[i])))
      row->values[i] = value;
  }
  row->present |= added->present;
}

uint64_t row_weight(const Layout *layout, const Row *row) {
  uint64_t weight = 0;
  for (MetricSet rest = row ? layout->weight : 0; rest; rest &= rest - 1)
    weight += row->values[__builtin_ctz(rest)];
  return weight;
}

double row_mean(const Metric *metric, const Row *row) {
  uint64_t count = row->values[metric->divisor];
  return count ? (double)row->values[metric->source] / (double)count : 0;
}
