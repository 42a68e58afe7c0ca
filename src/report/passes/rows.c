#include "report/passes/rows.h"

RowSet row_set_create(const Layout *layout) {
  return (RowSet){layout,
                  {sizeof(Location), .item_size = sizeof(Location)},
                  .pool = {offsetof(Row, base),
                           .item_size = sizeof(Row) + layout->metrics.count * sizeof(uint64_t)}};
}

const Location *row_set_place(RowSet *set, const Location *location, unsigned parts) {
  Location reduced = location_reduce(location, parts);
  return pool_get(&set->places, &reduced);
}

Row *row_set_get(RowSet *set, const Location *place, const Owner *owner) {
  size_t count = set->pool.count;
  Row *row = pool_get(&set->pool, &(Row){place, .owner = owner});
  if (set->pool.count != count)
    vector_push(&set->rows, row);
  return row;
}

Row *row_set_find(const RowSet *set, const Location *place, const Owner *owner) {
  return pool_find(&set->pool, &(Row){place, .owner = owner});
}

void row_set_finish(RowSet *set) {
  FOR_EACH_IN_POOL (Row, row, &set->pool)
    if (row->shares) {
      vector_finish(row->shares);
      free(row->shares);
    }
  vector_finish(&set->rows);
  pool_finish(&set->places);
  pool_finish(&set->pool);
  string_map_finish(&set->labels);
}

void row_add(const Layout *layout, Row *row, const uint64_t *values, MetricSet present) {
  layout_add_values(layout, row->values, &row->present, values, present);
}

uint64_t row_weight(const Layout *layout, const Row *row) {
  return row ? layout_weight(layout, row->values) : 0;
}

double metric_mean(const Metric *metric, const uint64_t *values) {
  uint64_t count = values[metric->divisor];
  return count ? (metric->is_percentage ? 100 : 1) * (double)values[metric->source] / (double)count
               : 0;
}
