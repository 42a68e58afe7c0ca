#include "report/model/traffic.h"

Pool traffic_create(void) {
  return (Pool){offsetof(ResultTraffic, count), .item_size = sizeof(ResultTraffic)};
}

void traffic_add(Pool *pool, const ResultTraffic *traffic) {
  ResultTraffic *sum = pool_get(pool, traffic);
  sum->count += traffic->count;
  sum->bytes += traffic->bytes;
}

static int compare_traffic(const void *left_item, const void *right_item) {
  const ResultTraffic *left = left_item, *right = right_item;
  int orders[] = {ORDER(right->bytes, left->bytes), ORDER(left->from, right->from),
                  ORDER(left->to, right->to)};
  return first_order(orders, COUNT_OF(orders));
}

TrafficList traffic_list(const Pool *pool) {
  TrafficList list = {0};
  FOR_EACH_IN_POOL (const ResultTraffic, traffic, pool)
    vector_push(&list, *traffic);
  vector_sort(&list, compare_traffic);
  return list;
}
