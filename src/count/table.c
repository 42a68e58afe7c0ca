#include "count/table.h"

#include "abi/count_table.h"

Value count_table_add_counter(CountTable *table) {
  return (Value){.index = table->counter_count++};
}

Value count_table_add_sum(CountTable *table, const Terms *terms) {
  if (terms->count == 1 && !terms->items[0].is_negated)
    return terms->items[0];
  FOR_EACH (term, terms)
    vector_push(&table->terms, *term);
  vector_push(&table->sum_ends, table->terms.count);
  return (Value){.index = (uint32_t)table->sum_ends.count - 1, .is_sum = true};
}

static void append_number(Text *bytes, uint64_t number) {
  unsigned char encoded[10];
  size_t length = 0;
  for (; number >= LEB128_MORE; number >>= LEB128_BITS)
    encoded[length++] = (unsigned char)(number | LEB128_MORE);
  encoded[length++] = (unsigned char)number;
  text_append_bytes(bytes, encoded, length);
}

// Takes over `piece`.
static void append_piece(Text *bytes, Text *piece) {
  append_number(bytes, piece->length);
  text_append_bytes(bytes, text_string(piece), piece->length);
  text_finish(piece);
}

static uint64_t number_of(const CountTable *table, Value value) {
  return value.index + (value.is_sum ? (uint64_t)table->counter_count : 0);
}

typedef struct {
  Text bytes;
  // From the locator's strings to their offsets, plus one.
  Map offsets;
} Texts;

static uint64_t offset_of(Texts *texts, const char *string) {
  uintptr_t offset = (uintptr_t)map_get(&texts->offsets, string);
  if (offset)
    return offset - 1;
  offset = texts->bytes.length;
  map_put(&texts->offsets, string, (void *)(offset + 1)); // NOLINT(performance-no-int-to-ptr)
  Text quoted = {0};
  text_append_json(&quoted, string);
  append_number(&texts->bytes, quoted.length - 2);
  text_append_bytes(&texts->bytes, quoted.data + 1, quoted.length - 2);
  text_finish(&quoted);
  return offset;
}

// The first ROW_KEYS of these tell one row from another.
enum {
  TOOL,
  KERNEL,
  LAUNCHES,
  FUNCTION,
  FILE_NAME,
  LINE,
  LABEL,
  GROUP,
  BRANCH,
  WAY,
  COLUMN,
  VALUE,
  KEYS,
  ROW_KEYS = BRANCH
};

// A tally, with numbers to sort it by that do not depend on addresses.
typedef struct {
  uint64_t keys[KEYS], amount;
  uint32_t checksum;
  bool is_uncompiled;
} Entry;

static int compare_keys(const Entry *left, const Entry *right, int count) {
  for (int i = 0; i < count; i++)
    if (left->keys[i] != right->keys[i])
      return left->keys[i] < right->keys[i] ? -1 : 1;
  return 0;
}

static int compare_entries(const void *left, const void *right) {
  return compare_keys(left, right, KEYS);
}

// Sorts them, and merges those that differ only in their amount. Returns how many are left.
static size_t merge_entries(Entry *entries, size_t count) {
  qsort(entries, count, sizeof *entries, compare_entries);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    Entry *last = kept ? &entries[kept - 1] : NULL;
    if (!last || compare_entries(last, &entries[i]) != 0)
      entries[kept++] = entries[i];
    else if (!last->keys[GROUP])
      last->amount += entries[i].amount;
    else if (entries[i].amount > last->amount)
      last->amount = entries[i].amount;
  }
  return kept;
}

static void append_row(Text *rows, const Entry *previous, const Entry *first, const Entry *end) {
  const uint64_t *keys = first->keys;
  const Entry *ways = first;
  while (ways != end && !ways->keys[BRANCH])
    ways++;
  bool has_function = !previous || previous->keys[FUNCTION] != keys[FUNCTION];
  bool has_kernel = keys[KERNEL] && (!previous || previous->keys[KERNEL] != keys[KERNEL] ||
                                     previous->keys[LAUNCHES] != keys[LAUNCHES]);
  bool has_file = !previous || previous->keys[FILE_NAME] != keys[FILE_NAME];
  bool has_checksum = has_file && first->checksum;
  append_number(rows, (has_function ? ROW_HAS_FUNCTION : 0) | (has_file ? ROW_HAS_FILE : 0) |
                          (keys[LABEL] ? ROW_HAS_LABEL : 0) |
                          (keys[GROUP] ? ROW_TAKES_LARGEST : 0) |
                          (ways != end ? ROW_HAS_BRANCHES : 0) | (has_kernel ? ROW_HAS_KERNEL : 0) |
                          (has_checksum ? ROW_HAS_CHECKSUM : 0) |
                          (first->is_uncompiled ? ROW_IS_UNCOMPILED : 0));
  if (has_kernel) {
    append_number(rows, keys[KERNEL] - 1);
    append_number(rows, keys[LAUNCHES]);
  }
  if (has_function)
    append_number(rows, keys[FUNCTION]);
  if (has_file)
    append_number(rows, keys[FILE_NAME]);
  if (has_checksum)
    append_number(rows, first->checksum);
  append_number(rows, keys[LINE]);
  if (keys[LABEL])
    append_number(rows, keys[LABEL] - 1);
  append_number(rows, (uint64_t)(ways - first));
  for (const Entry *entry = first; entry != ways; entry++) {
    append_number(rows, entry->keys[COLUMN]);
    append_number(rows, entry->keys[VALUE]);
    append_number(rows, entry->amount);
  }
  if (ways != end)
    append_number(rows, (uint64_t)(end - ways));
  for (const Entry *entry = ways; entry != end; entry++) {
    append_number(rows, entry->keys[BRANCH] - 1);
    append_number(rows, entry->keys[WAY]);
    append_number(rows, entry->keys[VALUE]);
  }
}

static void append_sections(Text *bytes, const Entry *entries, size_t count) {
  Text rows = {0};
  for (const Entry *first = entries, *end = entries, *last = entries + count; first != last;
       first = end) {
    while (end != last && compare_keys(first, end, ROW_KEYS) == 0)
      end++;
    append_row(&rows, rows.length ? first - 1 : NULL, first, end);
    if (end == last || end->keys[TOOL] != first->keys[TOOL]) {
      append_number(bytes, first->keys[TOOL]);
      append_piece(bytes, &rows);
    }
  }
}

static void append_sums(Text *bytes, const CountTable *table) {
  append_number(bytes, table->sum_ends.count);
  size_t next = 0;
  FOR_EACH (end, &table->sum_ends) {
    append_number(bytes, *end - next);
    for (; next != *end; next++)
      append_number(bytes, 2 * number_of(table, table->terms.items[next]) +
                               table->terms.items[next].is_negated);
  }
}

Text count_table_serialize(const CountTable *table) {
  Text bytes = {0};
  if (!table->tallies.count)
    return bytes;
  Texts texts = {0};
  Entry *entries = allocate(table->tallies.count, sizeof *entries), *entry = entries;
  FOR_EACH (tally, &table->tallies) {
    uint64_t function = offset_of(&texts, tally->place.function),
             file = offset_of(&texts, tally->place.file);
    const TallyKernel *kernel = tally->kernel;
    *entry++ = (Entry){{tally->tool, kernel ? offset_of(&texts, kernel->name) + 1 : 0,
                        kernel && kernel->has_launches ? number_of(table, kernel->launches) + 1 : 0,
                        function, file, tally->place.line,
                        tally->label ? offset_of(&texts, tally->label) + 1 : 0, tally->group,
                        tally->branch, tally->way, tally->column, number_of(table, tally->value)},
                       tally->amount,
                       tally->checksum,
                       tally->is_uncompiled};
  }
  uint64_t hash = 0;
  text_append_bytes(&bytes, &hash, sizeof hash);
  append_number(&bytes, table->counter_count);
  append_sums(&bytes, table);
  append_piece(&bytes, &texts.bytes);
  append_sections(&bytes, entries, merge_entries(entries, table->tallies.count));
  hash = hash_bytes(HASH_SEED, bytes.data, bytes.length);
  memcpy(bytes.data, &hash, sizeof hash);
  map_finish(&texts.offsets);
  free(entries);
  return bytes;
}

void count_table_finish(CountTable *table) {
  vector_finish(&table->terms);
  vector_finish(&table->sum_ends);
  vector_finish(&table->tallies);
}
