#include "abi/result_counts.h"

#include "abi/count_table.h"
#include "abi/result_format.h"

// Bytes of a count table. Reading past their end gives zeros.
typedef struct {
  const unsigned char *next, *end;
} Bytes;

static bool has_more(const Bytes *bytes) {
  return bytes->next != bytes->end;
}

static uint64_t read_number(Bytes *bytes) {
  uint64_t number = 0;
  for (unsigned shift = 0; has_more(bytes) && shift < 64; shift += LEB128_BITS) {
    unsigned byte = *bytes->next++;
    number |= (uint64_t)(byte % LEB128_MORE) << shift;
    if (byte < LEB128_MORE)
      break;
  }
  return number;
}

static Bytes take(Bytes *bytes, uint64_t size) {
  Bytes taken = {bytes->next,
                 size < (uint64_t)(bytes->end - bytes->next) ? bytes->next + size : bytes->end};
  bytes->next = taken.end;
  return taken;
}

static Bytes read_piece(Bytes *bytes) {
  return take(bytes, read_number(bytes));
}

typedef struct {
  Bytes texts;
  uint64_t *values, value_count;
} Table;

static uint64_t value_of(const Table *table, uint64_t number) {
  return number < table->value_count ? table->values[number] : 0;
}

static Bytes read_text(const Table *table, Bytes *row) {
  Bytes texts = table->texts;
  take(&texts, read_number(row));
  return read_piece(&texts);
}

static void put_text(ResultWriter *writer, Bytes text) {
  put(writer, "\"");
  put_bytes(writer, (const char *)text.next, (size_t)(text.end - text.next));
  put(writer, "\"");
}

static void add_blocks(ResultWriter *writer, const StoreModule *module, uint64_t *values) {
  uint64_t size = sizeof(StoreBlock) + (uint64_t)module->counter_count * sizeof(uint64_t);
  for (const StoreBlock *block = result_look_up(writer, module->blocks, size); block;
       block = result_look_up(writer, block->next, size))
    for (uint32_t i = 0; i < module->counter_count; i++)
      values[i] += block->counters[i];
}

static void read_sums(Bytes *bytes, Table *table, uint64_t first) {
  for (uint64_t i = first; i < table->value_count && has_more(bytes); i++) {
    uint64_t sum = 0;
    for (uint64_t terms = read_number(bytes); terms && has_more(bytes); terms--) {
      uint64_t term = read_number(bytes);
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
  for (uint64_t terms = read_number(row); terms && has_more(row); terms--) {
    uint64_t column = read_number(row), value = value_of(table, read_number(row));
    value *= read_number(row);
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
  for (uint64_t ways = read_number(row); ways && has_more(row); ways--) {
    put(writer, "[");
    put_number(writer, read_number(row));
    put(writer, ",");
    put_number(writer, read_number(row));
    put(writer, ",");
    put_number(writer, value_of(table, read_number(row)));
    put(writer, ways > 1 && has_more(row) ? "]," : "]");
  }
  put(writer, "]");
}

static void write_rows(ResultWriter *writer, const Columns *columns, const Table *table,
                       Bytes rows) {
  const Bytes none = {rows.end, rows.end};
  Bytes kernel = none, function = none, file = none;
  // They go into the first record of their kernel.
  uint64_t launches = 0;
  while (has_more(&rows)) {
    uint64_t flags = read_number(&rows), values[MOST_COLUMNS];
    if (flags & ROW_HAS_KERNEL) {
      kernel = read_text(table, &rows);
      launches = value_of(table, read_number(&rows) - 1);
    }
    function = flags & ROW_HAS_FUNCTION ? read_text(table, &rows) : function;
    file = flags & ROW_HAS_FILE ? read_text(table, &rows) : file;
    uint64_t line = read_number(&rows);
    Bytes label = flags & ROW_HAS_LABEL ? read_text(table, &rows) : none;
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
    if (has_more(&kernel)) {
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
  uint64_t counter_count = read_number(&bytes), sum_count = read_number(&bytes);
  Table table = {.value_count = counter_count + sum_count};
  // Each value is named somewhere in the table, but for the launches of a kernel that counts
  // nothing.
  enum { MOST_IDLE_KERNELS = 1 << 20 };
  if (counter_count == module->counter_count && counter_count <= entry->size + MOST_IDLE_KERNELS &&
      sum_count <= entry->size)
    table.values = writer->allocate(writer, (table.value_count + 1) * sizeof(uint64_t));
  if (!table.values) {
    writer->is_incomplete = true;
    return;
  }
  add_blocks(writer, module, table.values);
  read_sums(&bytes, &table, counter_count);
  table.texts = read_piece(&bytes);
  while (has_more(&bytes)) {
    uint64_t hash = read_number(&bytes);
    Bytes rows = read_piece(&bytes);
    if (hash == columns->hash)
      write_rows(writer, columns, &table, rows);
  }
  writer->release(writer, table.values);
}
