#include "abi/walk_counts.h"

#include "abi/count_table.h"
#include "abi/json_escape.h"

static Bytes take(Bytes *bytes, uint64_t size) {
  Bytes taken = {bytes->next,
                 size < (uint64_t)(bytes->end - bytes->next) ? bytes->next + size : bytes->end};
  bytes->next = taken.end;
  return taken;
}

static Bytes read_piece(Bytes *bytes) {
  return take(bytes, bytes_read_number(bytes));
}

typedef struct {
  // As plain texts, each at the offset that it has in the table.
  char *texts;
  size_t texts_size;
  uint64_t *values, value_count;
  // Each thread's share has values of its own, which follow those of the whole.
  uint32_t *thread_ids, thread_count;
  // Room for those of one record.
  ResultShare *shares;
} Table;

static uint64_t value_of(const Table *table, uint64_t number) {
  return number < table->value_count ? table->values[number] : 0;
}

static const char *read_text(const Table *table, Bytes *row) {
  uint64_t offset = bytes_read_number(row);
  return table->texts + (offset < table->texts_size ? offset : table->texts_size);
}

// A text never grows, and its terminator takes the room of its length.
static void decode_texts(Walk *walk, Table *table, Bytes texts) {
  const unsigned char *first = texts.next;
  table->texts_size = (size_t)(texts.end - first);
  table->texts = walk_allocate(walk, table->texts_size + UINT64_C(1), 1);
  while (table->texts && bytes_remain(&texts)) {
    char *plain = table->texts + (texts.next - first);
    Bytes text = read_piece(&texts);
    json_unescape(text.next, text.end, plain);
  }
}

static const StoreBlock *block_at(Walk *walk, const StoreModule *module, Ref ref) {
  return walk_look_up(walk, ref,
                      sizeof(StoreBlock) + (uint64_t)module->counter_count * sizeof(uint64_t));
}

static uint32_t count_threads(Walk *walk, const StoreModule *module) {
  uint32_t count = 0;
  for (const StoreBlock *block = block_at(walk, module, module->blocks); block;
       block = block_at(walk, module, block->next))
    count += block->thread != 0;
  return count;
}

// A single thread has all of the whole.
static Table share_of(const Table *table, uint32_t thread) {
  Table share = *table;
  share.values += table->thread_count > 1 ? (thread + 1) * table->value_count : 0;
  return share;
}

static void add_blocks(Walk *walk, const ToolShape *shape, const StoreModule *module,
                       Table *table) {
  uint32_t thread = 0;
  for (const StoreBlock *block = block_at(walk, module, module->blocks); block;
       block = block_at(walk, module, block->next)) {
    uint64_t *share = table->values;
    if (block->thread && thread < table->thread_count) {
      share = share_of(table, thread).values;
      table->thread_ids[thread++] = walk_thread_id(walk, block->thread);
    }
    const StoreBlock *baseline =
        shape_has(shape, MEASURES_TIME) ? block_at(walk, module, block->baseline) : NULL;
    for (uint32_t i = 0; i < module->counter_count; i++) {
      uint64_t count = block->counters[i] - (baseline ? baseline->counters[i] : 0);
      table->values[i] += count;
      share[i] += share == table->values ? 0 : count;
    }
  }
}

static void read_sums(Bytes *bytes, Table *table, uint64_t first) {
  for (uint64_t i = first; i < table->value_count && bytes_remain(bytes); i++) {
    uint64_t sum = 0;
    for (uint64_t terms = bytes_read_number(bytes); terms && bytes_remain(bytes); terms--) {
      uint64_t term = bytes_read_number(bytes);
      sum += term % 2 ? -value_of(table, term / 2) : value_of(table, term / 2);
    }
    table->values[i] = sum;
  }
  // A thread that was stopped between two counters can make a difference negative.
  for (uint64_t i = first; i < table->value_count; i++)
    table->values[i] = (int64_t)table->values[i] < 0 ? 0 : table->values[i];
}

// Returns the set of columns that the record is to have.
static uint32_t read_terms(Bytes *row, const Table *table, const ToolShape *shape, uint64_t flags,
                           uint64_t *values) {
  uint32_t counted = 0;
  bool has_value = false;
  for (unsigned i = 0; i < shape->column_count; i++)
    values[i] = 0;
  for (uint64_t terms = bytes_read_number(row); terms && bytes_remain(row); terms--) {
    uint64_t column = bytes_read_number(row), value = value_of(table, bytes_read_number(row));
    value *= bytes_read_number(row);
    if (column >= shape->column_count)
      continue;
    if (!(flags & ROW_TAKES_LARGEST))
      values[column] += value;
    else if (value > values[column])
      values[column] = value;
    counted |= 1U << column;
    has_value |= value != 0;
  }
  if (shape->keeps_zeros)
    return counted;
  if (!has_value)
    return 0;
  return shape_has(shape, SAMPLES_STACK) ? counted : UINT32_MAX;
}

// Returns the memory to release, if any.
static ResultWay *read_ways(Walk *walk, const Table *table, Bytes *row, ResultRecord *record) {
  uint64_t count = bytes_read_number(row);
  ResultWay *ways =
      count <= (uint64_t)(row->end - row->next) ? walk_allocate(walk, count, sizeof *ways) : NULL;
  for (ResultWay *way = ways; ways && way != ways + count; way++, record->ways.count++) {
    way->branch = bytes_read_number(row);
    way->successor = bytes_read_number(row);
    way->count = value_of(table, bytes_read_number(row));
  }
  record->ways.items = ways;
  return ways;
}

static void read_shares(const ToolShape *shape, const Table *table, Bytes terms, uint64_t flags,
                        ResultRecord *record) {
  record->has_thread = table->thread_count == 1;
  record->thread = record->has_thread ? table->thread_ids[0] : 0;
  record->shares.items = table->shares;
  for (uint32_t thread = 0; table->thread_count > 1 && thread < table->thread_count; thread++) {
    Table part = share_of(table, thread);
    uint64_t values[MOST_COLUMNS], any = 0;
    read_terms(&(Bytes){terms.next, terms.end}, &part, shape, flags, values);
    ResultShare *share = &table->shares[record->shares.count];
    share->thread = table->thread_ids[thread];
    for (unsigned i = 0; i < shape_own_columns(shape); i++)
      any |= share->values[i] = values[i];
    record->shares.count += any != 0;
  }
}

static bool has_run(const ToolShape *shape, const ResultRecord *record, const uint64_t *values) {
  uint64_t any = record->launches;
  for (unsigned i = 0; i < shape->column_count; i++)
    any |= values[i];
  for (size_t i = 0; i < record->ways.count; i++)
    any |= record->ways.items[i].count;
  return any;
}

static void give_rows(Walk *walk, const ToolShape *shape, const Table *table, Bytes rows) {
  const char *none = table->texts + table->texts_size, *kernel = none, *function = none,
             *file = none;
  // They go into the first record of their kernel.
  uint64_t launches = 0;
  // It goes into the first record of its file.
  uint32_t checksum = 0;
  while (bytes_remain(&rows)) {
    uint64_t flags = bytes_read_number(&rows), values[MOST_COLUMNS];
    if (flags & ROW_HAS_KERNEL) {
      kernel = read_text(table, &rows);
      launches = value_of(table, bytes_read_number(&rows) - 1);
    }
    function = flags & ROW_HAS_FUNCTION ? read_text(table, &rows) : function;
    file = flags & ROW_HAS_FILE ? read_text(table, &rows) : file;
    if (flags & ROW_HAS_FILE)
      checksum = flags & ROW_HAS_CHECKSUM ? (uint32_t)bytes_read_number(&rows) : 0;
    uint32_t line = (uint32_t)bytes_read_number(&rows);
    const char *label = flags & ROW_HAS_LABEL ? read_text(table, &rows) : none;
    Bytes terms = rows;
    uint32_t shown = read_terms(&rows, table, shape, flags, values);
    if (!shown && !(flags & ROW_HAS_BRANCHES))
      continue;
    ResultRecord record = {{function, file, none, .line = line},
                           0,
                           label,
                           kernel,
                           .launches = launches,
                           .checksum = checksum,
                           .is_uncompiled = flags & ROW_IS_UNCOMPILED};
    launches = 0;
    read_shares(shape, table, terms, flags, &record);
    ResultWay *ways = flags & ROW_HAS_BRANCHES ? read_ways(walk, table, &rows, &record) : NULL;
    if ((shown || record.ways.count) &&
        (!walk->unrun_elsewhere || has_run(shape, &record, values))) {
      walk_give_record(walk, shape, &record, values, shown);
      checksum = 0;
    }
    walk->release(walk, ways);
  }
}

// `bytes` start at the sums.
static void give_table(Walk *walk, const ToolShape *shape, Table *table, uint64_t counter_count,
                       Bytes bytes) {
  for (uint32_t thread = 0; table->thread_count > 1 && thread < table->thread_count; thread++) {
    Table share = share_of(table, thread);
    read_sums(&(Bytes){bytes.next, bytes.end}, &share, counter_count);
  }
  read_sums(&bytes, table, counter_count);
  decode_texts(walk, table, read_piece(&bytes));
  for (uint64_t key = shape_count_key(shape); table->texts && bytes_remain(&bytes);) {
    bool is_of_tool = bytes_read_number(&bytes) == key;
    Bytes rows = read_piece(&bytes);
    if (is_of_tool)
      give_rows(walk, shape, table, rows);
  }
  walk->release(walk, table->texts);
}

void walk_unrun_table(Walk *walk, const ToolShape *shape, Bytes bytes) {
  uint64_t counter_count = bytes_read_number(&bytes);
  Table table = {.value_count = counter_count + bytes_read_number(&bytes)};
  if ((table.values = walk_allocate(walk, table.value_count, sizeof *table.values)))
    give_table(walk, shape, &table, counter_count, bytes);
  walk->release(walk, table.values);
}

void walk_counts(Walk *walk, const ToolShape *shape, const StoreModule *module) {
  const StoreEntry *entry = walk_look_up(walk, module->table, sizeof *entry);
  if (!entry || !walk_look_up(walk, module->table, sizeof *entry + entry->size))
    return;
  Bytes bytes = {(const unsigned char *)entry->bytes,
                 (const unsigned char *)entry->bytes + entry->size};
  uint64_t counter_count = bytes_read_number(&bytes), sum_count = bytes_read_number(&bytes);
  Table table = {.value_count = counter_count + sum_count,
                 .thread_count = count_threads(walk, module)};
  // Each value is named somewhere in the table, but for the launches of a kernel that counts
  // nothing.
  enum { MOST_IDLE_KERNELS = 1 << 20 };
  // A damaged list of blocks may go round until the walk is out of steps.
  if (counter_count != module->counter_count || counter_count > entry->size + MOST_IDLE_KERNELS ||
      sum_count > entry->size || !walk_look_up(walk, module->table, sizeof *entry)) {
    walk->is_incomplete = true;
    return;
  }
  walk->steps += entry->size;
  uint64_t all_values = table.value_count * (table.thread_count > 1 ? table.thread_count + 1 : 1);
  table.values = walk_allocate(walk, all_values, sizeof *table.values);
  table.thread_ids = walk_allocate(walk, table.thread_count, sizeof *table.thread_ids);
  table.shares = walk_allocate(walk, table.thread_count, sizeof *table.shares);
  if (table.values && table.thread_ids && table.shares) {
    add_blocks(walk, shape, module, &table);
    give_table(walk, shape, &table, counter_count, bytes);
  }
  walk->release(walk, table.values);
  walk->release(walk, table.thread_ids);
  walk->release(walk, table.shares);
}
