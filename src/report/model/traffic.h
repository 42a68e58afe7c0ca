// What ranks have sent to each other.
#ifndef REPORT_MODEL_TRAFFIC_H
#define REPORT_MODEL_TRAFFIC_H

#include "abi/result.h"
#include "support/pool.h"

typedef VECTOR(ResultTraffic) TrafficList;

// A pool of ResultTraffic, with one item for each sender and receiver.
Pool traffic_create(void);
void traffic_add(Pool *pool, const ResultTraffic *traffic);
// The most bytes first. The caller finishes the list.
TrafficList traffic_list(const Pool *pool);

#endif
