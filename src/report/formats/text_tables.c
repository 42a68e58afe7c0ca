// The tables and the tree, which have the same columns.
#include "report/formats/text_page.h"

#include "report/model/keys.h"
#include "report/passes/noise.h"
#include "report/passes/tables.h"
#include "report/passes/tree.h"

#include <inttypes.h>
#include <math.h>

// In this file, a null row stands for the heading.
static void add_amount(Page *page, const Metric *metric, const char *heading,
                       const uint64_t *amount) {
  if (!amount)
    grid_add(&page->grid, CELL_NUMBER, "%s%s", heading, metric->is_time ? " ms" : "");
  else if (metric->is_time)
    grid_add(&page->grid, CELL_NUMBER, "%.3f", (double)*amount / 1e6);
  else
    grid_add(&page->grid, CELL_NUMBER, "%" PRIu64, *amount);
}

static const Metric *metric_of(const Page *page, MetricSet weight) {
  return &page->layout->metrics.items[__builtin_ctz(weight)];
}

static void add_change(Page *page, MetricSet weight, bool is_heading, uint64_t now, uint64_t before,
                       double noise) {
  const Metric *metric = metric_of(page, weight);
  char sign = now < before ? '-' : '+';
  uint64_t change = now < before ? before - now : now - before;
  const char *mark = change && !change_beyond(now, before, noise) ? "~" : "";
  page->has_marked_changes |= *mark != '\0';
  if (is_heading)
    add_amount(page, metric, "change", NULL);
  else if (metric->is_time)
    grid_add(&page->grid, CELL_NUMBER, "%c%.3f", sign, (double)change / 1e6);
  else
    grid_add(&page->grid, CELL_NUMBER, "%c%" PRIu64, sign, change);
  if (is_heading || !before || !now)
    grid_add(&page->grid, CELL_NUMBER, "%s%s", mark,
             is_heading ? "by"
             : now      ? "new"
             : before   ? "gone"
                        : "");
  else
    grid_add(&page->grid, CELL_NUMBER, "%s%c%.1f%%", mark, sign,
             100 * (double)change / (double)before);
  add_amount(page, metric, "before", is_heading ? NULL : &before);
}

static void add_noise(Page *page, MetricSet weight, bool is_heading, double noise) {
  add_amount(page, metric_of(page, weight), "noise",
             is_heading ? NULL : &(uint64_t){(uint64_t)ceil(noise)});
}

static void append_footnotes(Page *page) {
  if (page->has_marked_calls)
    text_append(page->text, "  (" INLINED_CALLS_NOTE ")\n");
  if (page->has_marked_changes)
    text_append(page->text, "  (~ marks a change that is within its noise)\n");
  page->has_marked_calls = page->has_marked_changes = false;
}

// With no `values`, these are the headings. Calls are marked if more were inlined, and so not
// counted.
static void add_metrics(Page *page, const uint64_t *values, MetricSet present, MetricSet metrics,
                        bool has_inlined_code) {
  for (unsigned i = 0; i < page->layout->metrics.count; i++) {
    const Metric *metric = &page->layout->metrics.items[i];
    if (!(metrics >> i & 1))
      continue;
    bool is_inlined = values && has_inlined_code && i == CALLS_COLUMN;
    // A sample may find a function whose calls are not followed.
    bool may_be_unknown = metric->merging || metric->is_sparse ||
                          (i == CALLS_COLUMN && layout_has_sampled_lines(page->layout));
    page->has_marked_calls |= is_inlined && values[i];
    if (values && metric->derivation == IS_MEAN)
      grid_add(&page->grid, CELL_NUMBER, metric->is_percentage ? "%.1f%%" : "%.1f",
               metric_mean(metric, values));
    else if (is_inlined)
      grid_add(&page->grid, CELL_NUMBER, values[i] ? "%" PRIu64 "+" : "inlined", values[i]);
    else if (values && may_be_unknown && !(present >> i & 1))
      grid_add(&page->grid, CELL_NUMBER, "-");
    else
      add_amount(page, metric, metric->heading, values ? &values[i] : NULL);
  }
}

static void add_owner(Page *page, const Owner *owner, const char *heading) {
  char *label = owner ? owner_title(owner) : string_copy(heading);
  bool is_kernel = owner && owner->kind == BY_KERNEL;
  grid_add(&page->grid, CELL_NAME, "%s",
           is_kernel ? names_function(&page->names,
                                      &(Location){.function = owner->name, .category = no_text})
                     : label);
  free(label);
}

static void add_spread(Page *page, const Table *table, const Row *row) {
  const Metric *metric = layout_weight_metric(page->layout);
  Spread spread = row ? table_spread(table, row) : (Spread){0};
  add_amount(page, metric, "least", row ? &spread.least : NULL);
  add_amount(page, metric, "mean", row ? &(uint64_t){(uint64_t)round(spread.mean)} : NULL);
  add_amount(page, metric, "most", row ? &spread.most : NULL);
  add_amount(page, metric, IMBALANCE_KEY, row ? &spread.imbalance : NULL);
  add_owner(page, spread.most_in, "most in");
}

static void add_place(Page *page, const Location *key, unsigned parts) {
  if (parts & PART_FUNCTION)
    grid_add(&page->grid, CELL_NAME, "%s", key ? names_function(&page->names, key) : "function");
  if (parts & PART_FILE)
    grid_add(&page->grid, CELL_NAME, key && key->line ? "%s:%u" : "%s",
             !key         ? "source"
             : *key->file ? names_path(&page->names, key->file)
                          : key->category,
             key ? key->line : 0);
}

static const char *label_of(Page *page, const Location *place) {
  Location callee = location_of_kind(AT_CALL);
  callee.function = place->label;
  bool is_function = page->layout->has_call_sites || layout_names_kernels(page->layout);
  return is_function ? names_function(&page->names, &callee) : place->label;
}

// The nearest callers say most, so a long list loses its end.
static void add_callers(Page *page, const char *callers) {
  enum { LONGEST = 60 };
  bool is_cut = page->width && strlen(callers) > LONGEST;
  int length = is_cut ? LONGEST - (int)strlen("...") : (int)strlen(callers);
  while (is_cut && (callers[length] & 0xc0) == 0x80)
    length--;
  grid_add(&page->grid, CELL_TEXT, "%.*s%s", length, callers, is_cut ? "..." : "");
}

static void add_keys(Page *page, const Row *row) {
  Strings texts = keys_split(page->layout, row ? row->place->label : "");
  FOR_EACH (key, &page->layout->keys) {
    char *shown =
        row ? key_shown(key, texts.items[key - page->layout->keys.items]) : string_copy(key->name);
    grid_add(&page->grid, key_is_numeric(key) ? CELL_NUMBER : CELL_NAME, "%s", shown);
    free(shown);
  }
  strings_finish(&texts);
}

static void add_bar(Page *page, const Table *table, uint64_t weight) {
  static const char longest[] = "########################################";
  uint64_t whole = metrics_sum(table->weight, page->results->wholes);
  double length = whole ? (double)strlen(longest) * (double)weight / (double)whole : 0;
  grid_add(&page->grid, CELL_TEXT, "%.*s", (int)fmin(ceil(length), sizeof longest), longest);
}

static void add_row(Page *page, const Table *table, const Row *row) {
  uint64_t weight = table_weight(table, row);
  if (page->results->base)
    add_change(page, table->weight, !row, weight, table_weight(table, row ? row->base : NULL),
               row ? row->noise : 0);
  else if (table->metrics & table->weight && !layout_is_of_coverage(page->layout))
    page_add_share(page, !row, weight, metrics_sum(table->weight, page->results->wholes));
  add_metrics(page, row ? row->values : NULL, row ? row->present : 0, table->metrics,
              row && row->has_inlined_code);
  if (table->has_noise)
    add_noise(page, table->weight, !row, row ? row->noise : 0);
  if (table->units.count)
    add_spread(page, table, row);
  if (table->parts & PART_OWNER)
    add_owner(page, row ? row->owner : NULL, division_name(page->results->request->division));
  if (table->parts & PART_CATEGORY)
    grid_add(&page->grid, CELL_TEXT, "%s", row ? location_category(row->place) : "category");
  if (page->layout->keys.count)
    add_keys(page, row);
  else if (table->parts & PART_LABEL)
    grid_add(&page->grid, CELL_NAME, "%s", row ? label_of(page, row->place) : page->layout->label);
  add_place(page, row ? row->place : NULL, table->parts);
  if (table->parts & PART_CALLERS)
    add_callers(page, row ? row->place->label : "called by");
  if (keys_are_of_histogram(page->layout))
    add_bar(page, table, weight);
  grid_end_row(&page->grid);
}

// As the row of a function that only leads to others. For coverage, though, zeros are the news.
static bool says_nothing(const Page *page, const Row *row) {
  for (unsigned i = 0; i < page->layout->metrics.count; i++)
    if (row->values[i])
      return false;
  return !row->base && !layout_is_of_coverage(page->layout);
}

static void append_table(Page *page, const char *title, const Table *table) {
  size_t most = table_shown_count(page->results, table), count = 0;
  if (!table->set.rows.count && (page->layout->has_call_sites || table->parts & PART_CALLERS))
    return;
  add_row(page, table, NULL);
  FOR_EACH (row, &table->set.rows)
    if (!says_nothing(page, *row) && count++ < most)
      add_row(page, table, *row);
  text_printf(page->text, "\n%s\n", title);
  grid_append(page->text, &page->grid, page->width);
  grid_append_rest(page->text, count > most ? count - most : 0, "row");
  append_footnotes(page);
}

void page_append_tables(Page *page) {
  TablePlans plans = tables_plan(page->results);
  FOR_EACH (plan, &plans) {
    Table table = table_build_planned(page->results, plan);
    append_table(page, plan->title, &table);
    table_finish(&table);
  }
  table_plans_finish(&plans);
}

void page_append_own_tables(const Page *page) {
  FOR_EACH (table, &page->results->own_tables)
    if ((*table)->profile.records.count ||
        ((*table)->base && (*table)->base->profile.records.count))
      page_append_tables(
          &(Page){page->text, *table, &(*table)->layout, page->names, .width = page->width});
}

typedef struct {
  Tree tree;
  MetricSet metrics;
  bool has_lines_of_calls;
  // Branches of less interest than this one are only counted. It is null if all are shown.
  const Node *least;
  size_t hidden;
} TreeView;

static bool has_weight(const Node *node) {
  return node->total[0] || node->total[1];
}

static void add_line_of_call(Page *page, TreeView *view, const Node *node) {
  char *cell = node->parent
                   ? tree_call_lines(&view->tree, node)
                   : string_copy(view->tree.kind == TREE_OF_CALLERS ? "calls at" : "called at");
  grid_add(&page->grid, CELL_NAME, "%s", cell);
  free(cell);
}

// Where indentation would leave no room for names, it starts again, and a number tells the rest.
static void add_indented(Page *page, int depth, const char *label, const char *note) {
  enum { LEVELS = 16 };
  grid_add(&page->grid, CELL_NAME, depth < LEVELS ? "%*s%s%s" : "%*s%s%s [%d deeper]",
           2 * (depth % LEVELS), "", label, note, depth - depth % LEVELS);
}

// The root stands for the heading.
static void add_node(Page *page, TreeView *view, const Node *node, int depth) {
  bool is_heading = !node->parent;
  if (page->results->base)
    add_change(page, page->layout->weight, is_heading, node->total[0], node->total[1], node->noise);
  else
    page_add_share(page, is_heading, node->total[0], results_whole(page->results));
  if (!view->metrics)
    add_amount(page, layout_weight_metric(page->layout), "total",
               is_heading ? NULL : &node->total[0]);
  bool has_calls = layout_inclusive_metrics(page->layout) && view->metrics >> CALLS_COLUMN & 1;
  add_metrics(page, is_heading ? NULL : node->values, node->present, view->metrics,
              node->is_inlined && has_calls);
  if (view->tree.has_noise)
    add_noise(page, page->layout->weight, is_heading, node->noise);
  char *label = is_heading ? string_copy("function") : tree_title(&view->tree, node, false);
  add_indented(page, depth, label, node->is_inlined && !has_calls ? " (inlined)" : "");
  free(label);
  if (view->has_lines_of_calls)
    add_line_of_call(page, view, node);
  grid_end_row(&page->grid);
}

static void add_branches(Page *page, TreeView *view, const Node *node, int depth) {
  FOR_EACH (child, &node->children)
    if (view->least && (!has_weight(*child) || node_compare_interest(*child, view->least) > 0)) {
      view->hidden++;
    } else if (has_weight(*child) || !string_equals((*child)->place->function, RESULT_UNKNOWN)) {
      add_node(page, view, *child, depth);
      add_branches(page, view, *child, depth + 1);
    }
}

static int compare_interest(const void *left, const void *right) {
  return node_compare_interest(*(const Node *const *)left, *(const Node *const *)right);
}

// The branches of most interest form a tree. The root is the first of them.
static const Node *least_shown(const Tree *tree, size_t top) {
  VECTOR(const Node *) nodes = {0};
  FOR_EACH_IN_POOL (const Node, node, &tree->nodes)
    vector_push(&nodes, node);
  vector_sort(&nodes, compare_interest);
  const Node *least = top && nodes.count > top + 1 ? nodes.items[top] : NULL;
  vector_finish(&nodes);
  return least;
}

void page_append_tree(Page *page) {
  const Request *request = page->results->request;
  TreeView view = {0};
  tree_init(&view.tree, page->results, request->shows_callers ? TREE_OF_CALLERS : TREE_OF_CALLS);
  view.least = least_shown(&view.tree, request->top);
  FOR_EACH_IN_POOL (const Node, node, &view.tree.nodes) {
    view.metrics |= view.tree.summed ? node->present : 0;
    view.has_lines_of_calls |= node->place->call_line != 0;
    FOR_EACH_IN_LINE_SET (entry, &view.tree.line_sets, node->call_lines)
      view.has_lines_of_calls |= entry->line != 0;
  }
  add_node(page, &view, view.tree.root, 0);
  add_branches(page, &view, view.tree.root, 0);
  text_append(page->text, page->layout->kind == RECORDS_BY_SITE ? "\nPlaces\n"
                          : request->shows_callers              ? "\nCallers\n"
                                                                : "\nCall paths\n");
  grid_append(page->text, &page->grid, page->width);
  grid_append_rest(page->text, view.hidden, "branch");
  append_footnotes(page);
  tree_finish(&view.tree);
}
