#include "report/passes/tables.h"

#include "report/model/keys.h"
#include "report/passes/diff.h"
#include "report/passes/group.h"
#include "report/passes/noise.h"

#include <ctype.h>
#include <math.h>

uint64_t table_weight(const Table *table, const Row *row) {
  return row ? metrics_sum(table->weight, row->values) : 0;
}

// Of a level, what has grown is the news.
static bool has_grown(const Layout *layout, const Table *table, const Row *row) {
  return table->weight == metric_set_of(layout->level) &&
         table_weight(table, row) > table_weight(table, row->base);
}

static uint64_t change_of(const Table *table, const Row *row) {
  uint64_t now = table_weight(table, row), before = table_weight(table, row->base);
  return now > before ? now - before : before - now;
}

static bool has_true_change(const Table *table, const Row *row) {
  return change_beyond(table_weight(table, row), table_weight(table, row->base), row->noise);
}

typedef struct {
  const Layout *layout;
  const Table *table;
  bool is_compared;
  // The metric that comes before the weight, plus 1; or 0.
  unsigned metric;
} Ordering;

static double ordering_value(const Ordering *ordering, const Row *row) {
  if (!ordering->metric)
    return 0;
  const Metric *metric = &ordering->layout->metrics.items[ordering->metric - 1];
  return metric->derivation == IS_MEAN ? metric_mean(metric, row->values)
                                       : (double)row->values[ordering->metric - 1];
}

// Many rows of such a tool have no time of their own, but lead to some.
static uint64_t sampled_inclusive(const Layout *layout, const Row *row) {
  return layout->has_call_sites ? row->values[INCLUSIVE_COLUMN] : 0;
}

// With no base, all of a weight is change.
static int compare_rows(const void *left_item, const void *right_item, void *ordering) {
  const Layout *layout = ((const Ordering *)ordering)->layout;
  const Table *table = ((const Ordering *)ordering)->table;
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  if (keys_are_of_histogram(layout))
    return keys_compare(layout, left->place->label, right->place->label);
  int order = ORDER(right->priority, left->priority);
  order = order ? order : ORDER(ordering_value(ordering, right), ordering_value(ordering, left));
  if (!order && ((const Ordering *)ordering)->is_compared)
    order = ORDER(has_true_change(table, right), has_true_change(table, left));
  order = order ? order : ORDER(has_grown(layout, table, right), has_grown(layout, table, left));
  order = order ? order : ORDER(change_of(table, right), change_of(table, left));
  if (order)
    return order;
  int orders[] = {ORDER(sampled_inclusive(layout, right), sampled_inclusive(layout, left)),
                  strcmp(left->place->file, right->place->file),
                  ORDER(left->place->line, right->place->line),
                  strcmp(left->place->function, right->place->function),
                  strcmp(left->place->label, right->place->label),
                  strcmp(left->place->category, right->place->category),
                  left->owner && right->owner ? owner_compare(left->owner, right->owner) : 0};
  return first_order(orders, COUNT_OF(orders));
}

static void sort_rows(const Results *results, Table *table) {
  const Layout *layout = &results->layout;
  Ordering ordering = {layout, table, results->base,
                       table->weight == layout->weight ? layout->order : 0};
  if (table->parts & PART_CALLERS && !results->base)
    ordering.metric = layout->lost;
  if (table->set.rows.count)
    qsort_r(table->set.rows.items, table->set.rows.count, sizeof(Row *), compare_rows, &ordering);
}

Table table_build(const Results *results, TableLayout wanted) {
  const Layout *layout = &results->layout;
  Table table = {.parts = wanted.parts,
                 .metrics = wanted.metrics,
                 .weight = wanted.weight ? wanted.weight : layout->weight,
                 .set = group_records(&results->profile, wanted)};
  MetricSet present = 0;
  FOR_EACH (row, &table.set.rows)
    present |= wanted.is_of_samples && !layout->has_call_sites ? 0 : (*row)->present;
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    // Only a kernel has launches, and it has them even if they are none.
    bool is_shown = string_equals(metric->key, RESULT_LAUNCHES_KEY) ? wanted.parts == PART_OWNER
                                                                    : present >> i & 1;
    if (metric->is_extra)
      table.metrics = (table.metrics & ~(1U << i)) | (unsigned)is_shown << i;
  }
  sort_rows(results, &table);
  return table;
}

static int compare_units(const void *left, const void *right) {
  return owner_compare(*(const Owner *const *)left, *(const Owner *const *)right);
}

static void find_units(Table *table, const Results *results, Division kind) {
  Map seen = {0};
  FOR_EACH_IN_POOL (const Record, share, &results->shares.records) {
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

static void join_shares(Shares *shares) {
  vector_sort(shares, compare_shares);
  size_t count = 0;
  FOR_EACH (share, shares)
    if (count && shares->items[count - 1].owner == share->owner)
      shares->items[count - 1].weight += share->weight;
    else
      shares->items[count++] = *share;
  shares->count = count;
  // A thread may take back what another has counted, which is no share of its own.
  FOR_EACH (share, shares)
    share->weight = (int64_t)share->weight < 0 ? 0 : share->weight;
}

// Unless the request says, the units are the widest of which there are several. Of those, only a
// rank is in each of several runs.
static void add_shares(Table *table, const Results *results, TableLayout wanted) {
  static const Division widest_first[] = {BY_RANK, BY_PROCESS, BY_THREAD};
  Division asked = results->request->division;
  FOR_EACH_IN_ARRAY (kind, widest_first)
    if (!table->units.count && (asked == UNDIVIDED || asked == *kind) &&
        (*kind == BY_RANK || results->runs.averaged_count <= 1))
      find_units(table, results, *kind);
  if (!table->units.count)
    return;
  FOR_EACH (row, &table->set.rows)
    (*row)->shares = allocate(1, sizeof(Shares));
  FOR_EACH_IN_POOL (const Record, share, &results->shares.records) {
    Row *row = row_set_find(&table->set, group_place_of(&table->set, share->path, wanted), NULL);
    if (row && row->shares)
      vector_push(row->shares, (Share){owner_widen(share->owner, table->units.items[0]->kind),
                                       share->values[0]});
  }
  bool is_averaged =
      results->runs.averaged_count && !(table->weight & metric_set_of(results->layout.peak));
  FOR_EACH (row, &table->set.rows) {
    join_shares((*row)->shares);
    FOR_EACH (share, (*row)->shares)
      share->weight /= is_averaged ? results->runs.averaged_count : 1;
  }
  if (!tables_go_by_imbalance(results))
    return;
  FOR_EACH (row, &table->set.rows)
    (*row)->priority = table_spread(table, *row).imbalance;
  sort_rows(results, table);
}

bool tables_go_by_imbalance(const Results *results) {
  const char *metric = results->request->metric;
  return metric && string_equals(metric, IMBALANCE_KEY) &&
         layout_find(&results->layout, metric) < 0;
}

// A label may be the set's own, and so is known by its text.
static const Row *find_in_batch(RowSet *batch, const Row *row, unsigned parts) {
  Location place = *row->place;
  if (parts & PART_CALLERS && *place.label)
    place.label = string_map_intern(&batch->labels, place.label);
  return row_set_find(batch, row_set_place(batch, &place, ~0U), row->owner);
}

static void find_noise(Table *table, const Results *results, TableLayout wanted) {
  Deviations *deviations = allocate(table->set.rows.count, sizeof *deviations);
  for (size_t i = 0; i < noise_batch_count(results, table->weight); i++) {
    RowSet batch = group_records(&results->runs.batches.items[i], wanted);
    FOR_EACH (row, &table->set.rows)
      deviations_add(&deviations[row - table->set.rows.items], results, i,
                     table_weight(table, find_in_batch(&batch, *row, wanted.parts)),
                     table_weight(table, *row));
    row_set_finish(&batch);
  }
  FOR_EACH (row, &table->set.rows)
    (*row)->noise = noise_of(results, table->weight, table_weight(table, *row),
                             deviations[row - table->set.rows.items]);
  free(deviations);
}

// A row that one side lacks has that side's noise of nothing.
static void join_noise(Table *table, const Results *results, MetricSet base_weight) {
  double of_new = noise_of(results->base, base_weight, 0, (Deviations){0}),
         of_gone = noise_of(results, table->weight, 0, (Deviations){0});
  FOR_EACH (row, &table->set.rows)
    (*row)->noise =
        hypot(fmax((*row)->noise, of_gone), (*row)->base ? (*row)->base->noise : of_new);
}

Table table_build_planned(const Results *results, const TablePlan *plan) {
  TableLayout wanted = plan->wanted;
  Table table = table_build(results, wanted);
  table.has_noise = table.metrics & table.weight && noise_is_shown(results, table.weight);
  if (table.has_noise)
    find_noise(&table, results, wanted);
  if (results->base) {
    Table base = table_build(results->base, wanted);
    if (table.has_noise)
      find_noise(&base, results->base, wanted);
    table.base = base.set;
    diff_match(&table.set, &table.base, results, string_equals(wanted.name, "lines"));
    if (table.has_noise)
      join_noise(&table, results, base.weight);
    sort_rows(results, &table);
  } else if (!(wanted.parts & PART_OWNER) && !results->lacks_shares &&
             wanted.metrics & results->layout.weight && !(wanted.parts & PART_CALLERS)) {
    add_shares(&table, results, wanted);
  }
  return table;
}

// Takes over the name and the title.
static void add_table(TablePlans *plans, TableLayout wanted, char *name, char *title) {
  *title = (char)toupper((unsigned char)*title);
  for (char *letter = title; (letter = strchr(letter, '_'));)
    *letter = ' ';
  vector_push(plans, (TablePlan){name, title, wanted});
}

static bool has_categories(const Results *results) {
  FOR_EACH_IN_POOL (const Location, location, &results->profile.locations)
    if (*location->category)
      return true;
  return false;
}

// A function such as xmalloc has all of a program's blocks, so these rows have their callers too.
static TableLayout table_of_level(const Layout *layout) {
  enum { CALLER_COUNT = 4 };
  return (TableLayout){"by_caller", PART_FUNCTION | PART_FILE | PART_LINE | PART_CALLERS,
                       metric_set_of(layout->level) | metric_set_of(layout->lost),
                       .weight = metric_set_of(layout->level), CALLER_COUNT};
}

static char *title_of(const Layout *layout, const TableLayout *wanted, Division division) {
  const char *name = layout->level && wanted->parts & PART_CALLERS
                         ? layout->metrics.items[layout->level - 1].heading
                         : wanted->name;
  return division ? string_format("%s by %s", name, division_name(division)) : string_copy(name);
}

TablePlans tables_plan(const Results *results) {
  // Results have other uses for the plurals of the first and the third.
  static const struct {
    const char *name, *title;
  } wholes[] = {[BY_PROCESS] = {"by_process", "processes"},
                [BY_RANK] = {"by_rank", "ranks"},
                [BY_THREAD] = {"by_thread", "threads"},
                [BY_KERNEL] = {"kernels", "kernels"}};
  const Layout *layout = &results->layout;
  TablePlans plans = {0};
  Division division = results->request->division;
  // Only the host follows calls.
  // A tool's own tables are not divided.
  if (layout->has_experiments || layout->keys.count ||
      (division == BY_KERNEL && layout->kind != RECORDS_BY_SITE))
    division = UNDIVIDED;
  VECTOR(TableLayout) usual = {0};
  MetricSet all = (1U << layout->metrics.count) - 1;
  // Sums over call sites say no more than those over their callees.
  if (layout->has_call_sites && layout->metrics.count > TIMED_COLUMNS)
    all &= ~(1U << TIMED_COLUMNS);
  if (layout->level)
    vector_push(&usual, table_of_level(layout));
  // What libraries allocate goes to the lines that called them.
  if (has_categories(results) && !layout->level)
    vector_push(&usual, (TableLayout){"categories", PART_CATEGORY, .metrics = all});
  FOR_EACH (wanted, &layout->tables) {
    vector_push(&usual, *wanted);
    // Call sites have no time, only their one column.
    if (layout->has_call_sites && wanted->parts & PART_LABEL)
      vector_last(&usual)->weight = wanted->metrics;
  }
  if (division && layout->weight)
    add_table(&plans, (TableLayout){"", PART_OWNER, .metrics = all},
              string_copy(wholes[division].name), string_copy(wholes[division].title));
  FOR_EACH (wanted, &usual)
    if (division != BY_KERNEL)
      add_table(&plans, *wanted, string_format(division ? "%s_overall" : "%s", wanted->name),
                title_of(layout, wanted, UNDIVIDED));
  FOR_EACH (wanted, &usual) {
    wanted->parts |= PART_OWNER;
    // There the kernel is the label, which the first table has told all about.
    if (division && !(division == BY_KERNEL && layout_names_kernels(layout)))
      add_table(&plans, *wanted, string_copy(wanted->name), title_of(layout, wanted, division));
  }
  vector_finish(&usual);
  return plans;
}

void table_finish(Table *table) {
  row_set_finish(&table->set);
  row_set_finish(&table->base);
  vector_finish(&table->units);
}

void table_plans_finish(TablePlans *plans) {
  FOR_EACH (plan, plans) {
    free(plan->name);
    free(plan->title);
  }
  vector_finish(plans);
}

size_t table_shown_count(const Results *results, const Table *table) {
  return request_shown_count(results->request, table->set.rows.count);
}

Spread table_spread(const Table *table, const Row *row) {
  Spread spread = {
      .least = UINT64_MAX, .least_in = table->units.items[0], .most_in = table->units.items[0]};
  size_t next = 0, count = 0;
  uint64_t sum = 0;
  FOR_EACH (unit, &table->units) {
    bool has_share = next < row->shares->count && row->shares->items[next].owner == *unit;
    uint64_t weight = has_share ? row->shares->items[next++].weight : 0;
    if ((*unit)->kind == BY_THREAD && !(*unit)->tid)
      continue;
    sum += weight;
    spread.mean = (double)sum / (double)++count;
    spread.least_in = weight < spread.least ? *unit : spread.least_in;
    spread.most_in = weight > spread.most || count == 1 ? *unit : spread.most_in;
    spread.least = weight < spread.least ? weight : spread.least;
    spread.most = weight > spread.most ? weight : spread.most;
  }
  spread.imbalance = (uint64_t)round(fmax(0, (double)spread.most - spread.mean));
  return spread;
}
