#include "report/model/layout.h"

#include "abi/result_format.h"
#include "support/diagnostic.h"

int layout_find(const Layout *layout, const char *key) {
  FOR_EACH (metric, &layout->metrics)
    if (string_equals(metric->key, key))
      return (int)(metric - layout->metrics.items);
  return -1;
}

// "bytes_read" becomes "bytes read", and "self_ns", whose unit is shown apart, "self".
static const char *heading_of(Layout *layout, const char *key, bool is_time) {
  char *heading = string_copy_bytes(
      key, strlen(key) - (is_time && string_ends_with(key, "_ns") ? strlen("_ns") : 0));
  for (char *letter = heading; (letter = strchr(letter, '_'));)
    *letter = ' ';
  const char *kept = string_map_intern(&layout->strings, heading);
  free(heading);
  return kept;
}

Metric layout_name_metric(Layout *layout, const char *key, const char *unit) {
  Metric metric = {string_map_intern(&layout->strings, key),
                   .is_time = unit && string_equals(unit, "ns")};
  metric.heading = heading_of(layout, key, metric.is_time);
  if (unit && !metric.is_time && !strstr(metric.heading, unit)) {
    char *heading = string_format("%s %s", metric.heading, unit);
    metric.heading = string_map_intern(&layout->strings, heading);
    free(heading);
  }
  return metric;
}

unsigned layout_add_extra(Layout *layout, const char *key) {
  if (layout_find(layout, key) >= 0)
    return (unsigned)layout_find(layout, key);
  if (layout->metrics.count == MOST_METRICS)
    fatal("the results have too many columns, such as '%s'\nReport on runs that counted the same "
          "events.",
          key);
  layout->metrics.items[layout->metrics.count] =
      (Metric){string_map_intern(&layout->strings, key), heading_of(layout, key, false),
               .is_optional = true, .is_extra = true};
  return layout->metrics.count++;
}

int layout_line_metric(const Layout *layout) {
  FOR_EACH (metric, &layout->metrics)
    if (metric->derivation == COUNTS_NONZERO)
      return (int)metric->source;
  return -1;
}

const Metric *layout_weight_metric(const Layout *layout) {
  return layout->weight ? &layout->metrics.items[__builtin_ctz(layout->weight)] : NULL;
}

MetricSet layout_inclusive_metrics(const Layout *layout) {
  MetricSet set = 0;
  for (unsigned i = 0; i < layout->metrics.count; i++)
    set |= (MetricSet)layout->metrics.items[i].is_inclusive << i;
  return set;
}

bool layout_has_sampled_lines(const Layout *layout) {
  FOR_EACH (table, &layout->tables)
    if (table->is_of_samples)
      return true;
  return false;
}

bool layout_choose_metric(Layout *layout, const char *key) {
  int position = layout_find(layout, key);
  if (position < 0)
    return false;
  const Metric *metric = &layout->metrics.items[position];
  if (metric->derivation == FROM_RECORDS && metric->merging == MERGE_SUM)
    layout->weight = 1U << position;
  else
    layout->order = (unsigned)position + 1;
  return true;
}

// Some columns go down as well as up, so sums wrap round.
void layout_add_values(const Layout *layout, uint64_t *sums, MetricSet *present_in_sums,
                       const uint64_t *values, MetricSet present) {
  for (MetricSet rest = present; rest; rest &= rest - 1) {
    int i = __builtin_ctz(rest);
    Merging merging = layout->metrics.items[i].merging;
    if (merging == MERGE_SUM)
      sums[i] += values[i];
    else if (!(*present_in_sums >> i & 1) || (merging == MERGE_LEAST) == (values[i] < sums[i]))
      sums[i] = values[i];
  }
  *present_in_sums |= present;
}

uint64_t metrics_sum(MetricSet metrics, const uint64_t *values) {
  uint64_t sum = 0;
  for (MetricSet rest = metrics; rest; rest &= rest - 1)
    sum += values[__builtin_ctz(rest)];
  return sum;
}

uint64_t layout_weight(const Layout *layout, const uint64_t *values) {
  return metrics_sum(layout->weight, values);
}

// Derived and extra metrics come last.
static unsigned recorded_count(const Layout *layout) {
  unsigned count = layout->metrics.count;
  while (count && (layout->metrics.items[count - 1].derivation != FROM_RECORDS ||
                   layout->metrics.items[count - 1].is_extra))
    count--;
  return count;
}

bool layouts_agree(const Layout *left, const Layout *right) {
  bool agree = left->kind == right->kind && recorded_count(left) == recorded_count(right) &&
               string_equals(left->label ? left->label : "", right->label ? right->label : "") &&
               string_equals(left->own_tables_json ? left->own_tables_json : "",
                             right->own_tables_json ? right->own_tables_json : "");
  for (unsigned i = 0; agree && i < recorded_count(left); i++)
    agree = string_equals(left->metrics.items[i].key, right->metrics.items[i].key);
  return agree;
}

void layout_finish(Layout *layout) {
  FOR_EACH (table, &layout->own_tables)
    layout_finish(table);
  vector_finish(&layout->own_tables);
  free(layout->own_tables_json);
  vector_finish(&layout->keys);
  vector_finish(&layout->tables);
  string_map_finish(&layout->strings);
  free(layout->json);
}

bool layout_names_kernels(const Layout *layout) {
  return layout->label && string_equals(layout->label, RESULT_LAUNCHED_LABEL);
}
