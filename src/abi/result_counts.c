#include "abi/result_counts.h"

#include "abi/count_table.h"
#include "abi/result_format.h"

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
  Bytes texts;
  uint64_t *values, value_count;
  // Each thread's share has values of its own, which follow those of the whole.
  uint32_t *thread_ids, thread_count;
} Table;

static uint64_t value_of(const Table *table, uint64_t number) {
  return number < table->value_count ? table->values[number] : 0;
}

static Bytes read_text(const Table *table, Bytes *row) {
  Bytes texts = table->texts;
  take(&texts, bytes_read_number(row));
  return read_piece(&texts);
}

static void put_text(ResultWriter *writer, Bytes text) {
  put(writer, "\"");
  put_bytes(writer, (const char *)text.next, (size_t)(text.end - text.next));
  put(writer, "\"");
}

static const StoreBlock *block_at(ResultWriter *writer, const StoreModule *module, Ref ref) {
  return result_look_up(writer, ref,
                        sizeof(StoreBlock) + (uint64_t)module->counter_count * sizeof(uint64_t));
}

static uint32_t count_threads(ResultWriter *writer, const StoreModule *module) {
  uint32_t count = 0;
  for (const StoreBlock *block = block_at(writer, module, module->blocks); block;
       block = block_at(writer, module, block->next))
    count += block->thread != 0;
  return count;
}

// A single thread has all of the whole.
static Table share_of(const Table *table, uint32_t thread) {
  Table share = *table;
  share.values += table->thread_count > 1 ? (thread + 1) * table->value_count : 0;
  return share;
}

static void add_blocks(ResultWriter *writer, const StoreModule *module, Table *table) {
  uint32_t thread = 0;
  for (const StoreBlock *block = block_at(writer, module, module->blocks); block;
       block = block_at(writer, module, block->next)) {
    uint64_t *share = table->values;
    if (block->thread && thread < table->thread_count) {
      share = share_of(table, thread).values;
      table->thread_ids[thread++] = result_thread_id(writer, block->thread);
    }
    for (uint32_t i = 0; i < module->counter_count; i++) {
      uint64_t count = block->counters[i];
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
  bool has_run = false;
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
    has_run |= value != 0;
  }
  if (shape->keeps_zeros)
    return counted;
  return has_run ? UINT32_MAX : 0;
}

static void write_branches(ResultWriter *writer, const Table *table, Bytes *row) {
  put_key(writer, RESULT_BRANCHES_KEY);
  put(writer, "[");
  for (uint64_t ways = bytes_read_number(row); ways && bytes_remain(row); ways--) {
    put(writer, "[");
    put_number(writer, bytes_read_number(row));
    put(writer, ",");
    put_number(writer, bytes_read_number(row));
    put(writer, ",");
    put_number(writer, value_of(table, bytes_read_number(row)));
    put(writer, ways > 1 && bytes_remain(row) ? "]," : "]");
  }
  put(writer, "]");
}

// `terms` are those of the record that is open.
static void write_shares(ResultWriter *writer, const ToolShape *shape, const Table *table,
                         Bytes terms, uint64_t flags) {
  if (table->thread_count == 1)
    put_member(writer, RESULT_THREAD_KEY, table->thread_ids[0]);
  bool has_begun = false;
  for (uint32_t thread = 0; table->thread_count > 1 && thread < table->thread_count; thread++) {
    Table share = share_of(table, thread);
    uint64_t values[MOST_COLUMNS], any = 0;
    read_terms(&(Bytes){terms.next, terms.end}, &share, shape, flags, values);
    for (unsigned i = 0; i < shape_own_columns(shape); i++)
      any |= values[i];
    if (!any)
      continue;
    put(writer, has_begun ? ",[" : ",\"" RESULT_SHARES_KEY "\":[[");
    has_begun = true;
    put_number(writer, table->thread_ids[thread]);
    for (unsigned i = 0; i < shape_own_columns(shape); i++) {
      put(writer, ",");
      put_number(writer, values[i]);
    }
    put(writer, "]");
  }
  put(writer, has_begun ? "]" : "");
}

static void write_rows(ResultWriter *writer, const Columns *columns, const Table *table,
                       Bytes rows) {
  const Bytes none = {rows.end, rows.end};
  Bytes kernel = none, function = none, file = none;
  // They go into the first record of their kernel.
  uint64_t launches = 0;
  while (bytes_remain(&rows)) {
    uint64_t flags = bytes_read_number(&rows), values[MOST_COLUMNS];
    if (flags & ROW_HAS_KERNEL) {
      kernel = read_text(table, &rows);
      launches = value_of(table, bytes_read_number(&rows) - 1);
    }
    function = flags & ROW_HAS_FUNCTION ? read_text(table, &rows) : function;
    file = flags & ROW_HAS_FILE ? read_text(table, &rows) : file;
    uint64_t line = bytes_read_number(&rows);
    Bytes label = flags & ROW_HAS_LABEL ? read_text(table, &rows) : none;
    Bytes terms = rows;
    uint32_t shown = read_terms(&rows, table, columns->shape, flags, values);
    if (!shown && !(flags & ROW_HAS_BRANCHES))
      continue;
    begin_record(writer);
    put(writer, "\"function\":");
    put_text(writer, function);
    put(writer, ",\"file\":");
    put_text(writer, file);
    put(writer, ",\"line\":");
    put_number(writer, line);
    if (bytes_remain(&kernel)) {
      put_key(writer, RESULT_KERNEL_KEY);
      put_text(writer, kernel);
    }
    if (launches)
      put_member(writer, RESULT_LAUNCHES_KEY, launches);
    launches = 0;
    if (*columns->label_key) {
      put_key(writer, columns->label_key);
      put_text(writer, label);
    }
    write_shares(writer, columns->shape, table, terms, flags);
    if (flags & ROW_HAS_BRANCHES)
      write_branches(writer, table, &rows);
    end_record(writer, columns, values, shown);
  }
}

void result_write_counts(ResultWriter *writer, const Columns *columns, const StoreModule *module) {
  const StoreEntry *entry = result_look_up(writer, module->table, sizeof *entry);
  if (!entry || !result_look_up(writer, module->table, sizeof *entry + entry->size))
    return;
  Bytes bytes = {(const unsigned char *)entry->bytes,
                 (const unsigned char *)entry->bytes + entry->size};
  uint64_t counter_count = bytes_read_number(&bytes), sum_count = bytes_read_number(&bytes);
  Table table = {.value_count = counter_count + sum_count,
                 .thread_count = count_threads(writer, module)};
  uint64_t all_values = table.value_count * (table.thread_count > 1 ? table.thread_count + 1 : 1);
  // Each value is named somewhere in the table, but for the launches of a kernel that counts
  // nothing.
  enum { MOST_IDLE_KERNELS = 1 << 20 };
  if (counter_count == module->counter_count && counter_count <= entry->size + MOST_IDLE_KERNELS &&
      sum_count <= entry->size)
    table.values =
        writer->allocate(writer, (all_values + table.thread_count + 1) * sizeof(uint64_t));
  if (!table.values) {
    writer->is_incomplete = true;
    return;
  }
  table.thread_ids = (uint32_t *)(table.values + all_values);
  add_blocks(writer, module, &table);
  for (uint32_t thread = 0; table.thread_count > 1 && thread < table.thread_count; thread++) {
    Table share = share_of(&table, thread);
    read_sums(&(Bytes){bytes.next, bytes.end}, &share, counter_count);
  }
  read_sums(&bytes, &table, counter_count);
  table.texts = read_piece(&bytes);
  while (bytes_remain(&bytes)) {
    uint64_t hash = bytes_read_number(&bytes);
    Bytes rows = read_piece(&bytes);
    if (hash == columns->hash)
      write_rows(writer, columns, &table, rows);
  }
  writer->release(writer, table.values);
}
