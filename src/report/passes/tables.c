#include "report/passes/tables.h"

#include "abi/result_format.h"
#include "report/passes/diff.h"

#include <ctype.h>

// The outermost such call's time already holds that of the inner ones.
static bool is_nested(const Row *row, const Key *reduced, unsigned parts) {
  for (const Row *caller = row->parent; caller && caller->parent; caller = caller->parent) {
    Key key = key_reduce(caller->key, parts);
    if (keys_equal(&key, reduced))
      return true;
  }
  return false;
}

// As that of time which has all been given to others since.
static bool is_emptied(const Layout *layout, const Row *row) {
  return !row_weight(layout, row) && string_equals(row->key.function, RESULT_UNKNOWN);
}

static void sum_rows(const Layout *layout, RowSet *sums, const RowSet *records, unsigned parts) {
  FOR_EACH (record, &records->rows) {
    Row added = **record;
    Key key = key_reduce(added.key, parts);
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (layout->metrics.items[i].is_inclusive && is_nested(*record, &key, parts))
        added.values[i] = 0;
    if (!is_emptied(layout, &added) && (!(parts & PART_LINE) || added.present & layout->weight))
      row_add(layout, row_set_get(sums, NULL, key), &added);
  }
}

static uint64_t count_for_line(const Metric *metric, const Row *line) {
  if (metric->derivation == COUNTS_PRESENT)
    return line->present >> metric->source & 1;
  if (metric->derivation == COUNTS_NONZERO)
    return line->values[metric->source] != 0;
  uint64_t count = 0;
  FOR_EACH (way, &line->ways)
    count += metric->derivation == COUNTS_WAYS || way->count;
  return count;
}

// A line that several functions share, as the instances of a template do, is one line of its file.
static void sum_lines(const Layout *layout, RowSet *sums, const RowSet *records, unsigned parts) {
  RowSet lines = {0};
  FOR_EACH (record, &records->rows) {
    Row *line =
        row_set_get(&lines, NULL, key_reduce((*record)->key, parts | PART_FILE | PART_LINE));
    row_add(layout, line, *record);
    FOR_EACH (way, &(*record)->ways)
      ways_add(&line->ways, *way);
  }
  FOR_EACH (line, &lines.rows)
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (layout->metrics.items[i].derivation != FROM_RECORDS)
        (*line)->values[i] = count_for_line(&layout->metrics.items[i], *line);
  sum_rows(layout, sums, &lines, parts);
  row_set_finish(&lines);
}

static uint64_t change_of(const Layout *layout, const Row *row) {
  uint64_t now = row_weight(layout, row), before = row_weight(layout, row->base);
  return now > before ? now - before : before - now;
}

// With no base, all of a weight is change.
static int compare_rows(const void *left_item, const void *right_item, void *layout) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  int order = ORDER(change_of(layout, right), change_of(layout, left));
  if (order)
    return order;
  int orders[] = {
      strcmp(left->key.file, right->key.file),
      ORDER(left->key.line, right->key.line),
      strcmp(left->key.function, right->key.function),
      strcmp(left->key.label, right->key.label),
      strcmp(left->key.category, right->key.category),
      left->key.owner && right->key.owner ? owner_compare(left->key.owner, right->key.owner) : 0};
  return first_order(orders, COUNT_OF(orders));
}

static void sort_rows(const Layout *layout, RowSet *set) {
  if (set->rows.count)
    qsort_r(set->rows.items, set->rows.count, sizeof(Row *), compare_rows, (void *)layout);
}

static const Records *records_for(const Results *results, TableLayout wanted) {
  return wanted.is_of_samples ? &results->sampled_lines : &results->records;
}

Table table_build(const Results *results, TableLayout wanted) {
  const Layout *layout = &results->layout;
  Table table = {.parts = wanted.parts, .metrics = wanted.metrics};
  (layout_line_metric(layout) >= 0 ? sum_lines : sum_rows)(
      layout, &table.set, &records_for(results, wanted)->set, wanted.parts);
  MetricSet present = 0;
  FOR_EACH (row, &table.set.rows) {
    table.weight += row_weight(layout, *row);
    present |= (*row)->present;
  }
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    // Only a kernel has launches, and it has them even if they are none.
    bool is_shown = string_equals(metric->key, RESULT_LAUNCHES_KEY) ? wanted.parts == PART_OWNER
                                                                    : present >> i & 1;
    if (metric->is_extra)
      table.metrics = (table.metrics & ~(1U << i)) | (unsigned)is_shown << i;
  }
  sort_rows(layout, &table.set);
  return table;
}

static int compare_units(const void *left, const void *right) {
  return owner_compare(*(const Owner *const *)left, *(const Owner *const *)right);
}

static void find_units(Table *table, const Results *results, Division kind) {
  Map seen = {0};
  FOR_EACH (place, &results->records.shared.rows)
    FOR_EACH (share, &(*place)->shares) {
      const Owner *unit = owner_widen(share->owner, kind);
      if (!map_get(&seen, unit))
        vector_push(&table->units, unit);
      map_put(&seen, unit, table);
    }
  map_finish(&seen);
  vector_sort(&table->units, compare_units);
  // What no thread is known to have done, such as a GPU's work, makes no imbalance by itself.
  size_t known = 0;
  FOR_EACH (unit, &table->units)
    known += kind != BY_THREAD || (*unit)->tid;
  if (known < 2)
    vector_finish(&table->units);
}

static int compare_shares(const void *left, const void *right) {
  return owner_compare(((const Share *)left)->owner, ((const Share *)right)->owner);
}

static void join_shares(Row *row) {
  vector_sort(&row->shares, compare_shares);
  size_t count = 0;
  FOR_EACH (share, &row->shares)
    if (count && row->shares.items[count - 1].owner == share->owner)
      row->shares.items[count - 1].weight += share->weight;
    else
      row->shares.items[count++] = *share;
  row->shares.count = count;
}

// Unless the request says, the units are the widest of which there are several.
static void add_shares(Table *table, const Results *results, TableLayout wanted) {
  static const Division widest_first[] = {BY_RANK, BY_PROCESS, BY_THREAD};
  Division asked = results->request->division;
  FOR_EACH_IN_ARRAY (kind, widest_first)
    if (!table->units.count && (asked == UNDIVIDED || asked == *kind))
      find_units(table, results, *kind);
  if (!table->units.count)
    return;
  FOR_EACH (place, &records_for(results, wanted)->shared.rows) {
    Row *row = row_set_find(&table->set, key_reduce((*place)->key, wanted.parts));
    FOR_EACH (share, &(*place)->shares)
      if (row)
        vector_push(&row->shares,
                    (Share){owner_widen(share->owner, table->units.items[0]->kind), share->weight});
  }
  FOR_EACH (row, &table->set.rows)
    join_shares(*row);
}

// Takes over the name and the title.
static void add_table(Tables *tables, const Results *results, TableLayout wanted, char *name,
                      char *title) {
  Table table = table_build(results, wanted);
  table.name = name;
  table.title = title;
  *title = (char)toupper((unsigned char)*title);
  if (results->base) {
    Table base = table_build(results->base, wanted);
    table.base = base.set;
    diff_match(&table.set, &table.base, results, string_equals(wanted.name, "lines"));
    sort_rows(&results->layout, &table.set);
  } else if (!(wanted.parts & PART_OWNER) && !results->lacks_shares) {
    add_shares(&table, results, wanted);
  }
  vector_push(tables, table);
}

static bool has_categories(const Results *results) {
  FOR_EACH (row, &results->records.set.rows)
    if (*(*row)->key.category)
      return true;
  return false;
}

Tables tables_build(const Results *results) {
  // Results have other uses for the plurals of the first and the third.
  static const struct {
    const char *name, *title;
  } wholes[] = {[BY_PROCESS] = {"by_process", "processes"},
                [BY_RANK] = {"by_rank", "ranks"},
                [BY_THREAD] = {"by_thread", "threads"},
                [BY_KERNEL] = {"kernels", "kernels"}};
  const Layout *layout = &results->layout;
  Tables tables = {0};
  Division division = results->request->division;
  // Only the host follows calls.
  if (layout->has_experiments || (division == BY_KERNEL && layout->kind != RECORDS_BY_SITE))
    division = UNDIVIDED;
  VECTOR(TableLayout) usual = {0};
  MetricSet all = (1U << layout->metrics.count) - 1;
  if (has_categories(results))
    vector_push(&usual, (TableLayout){"categories", PART_CATEGORY, all, false});
  FOR_EACH (wanted, &layout->tables)
    vector_push(&usual, *wanted);
  if (division && layout->weight)
    add_table(&tables, results, (TableLayout){"", PART_OWNER, all, false},
              string_copy(wholes[division].name), string_copy(wholes[division].title));
  FOR_EACH (wanted, &usual)
    if (division != BY_KERNEL)
      add_table(&tables, results, *wanted,
                string_format(division ? "%s_overall" : "%s", wanted->name),
                string_copy(wanted->name));
  FOR_EACH (wanted, &usual) {
    wanted->parts |= PART_OWNER;
    if (division)
      add_table(&tables, results, *wanted, string_copy(wanted->name),
                string_format("%s by %s", wanted->name, division_name(division)));
  }
  vector_finish(&usual);
  return tables;
}

void table_finish(Table *table) {
  row_set_finish(&table->set);
  row_set_finish(&table->base);
  vector_finish(&table->units);
  free(table->name);
  free(table->title);
}

void tables_finish(Tables *tables) {
  FOR_EACH (table, tables)
    table_finish(table);
  vector_finish(tables);
}

size_t table_shown_count(const Results *results, const Table *table) {
  size_t top = results->request->top, count = table->set.rows.count;
  return top && top < count ? top : count;
}

Spread table_spread(const Table *table, const Row *row) {
  Spread spread = {UINT64_MAX, 0, 0, table->units.items[0], table->units.items[0]};
  size_t next = 0;
  FOR_EACH (unit, &table->units) {
    bool has_share = next < row->shares.count && row->shares.items[next].owner == *unit;
    uint64_t weight = has_share ? row->shares.items[next++].weight : 0;
    spread.mean += (double)weight / (double)table->units.count;
    spread.least_in = weight < spread.least ? *unit : spread.least_in;
    spread.most_in = weight > spread.most ? *unit : spread.most_in;
    spread.least = weight < spread.least ? weight : spread.least;
    spread.most = weight > spread.most ? weight : spread.most;
  }
  return spread;
}
