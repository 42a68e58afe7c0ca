// The calls of MPI that send, and where their arguments are.
#ifndef RT_COMPANIONS_MPI_CALLS_H
#define RT_COMPANIONS_MPI_CALLS_H

#include <stdint.h>

typedef enum {
  // To the rank that `peer` names, which may be a root.
  TO_PEER,
  TO_WINDOW,
  // One buffer for everyone; and the same, but only from the root.
  TO_ALL,
  ROOT_TO_ALL,
  // A part for each rank; and the same, but only from the root.
  TO_EACH,
  ROOT_TO_EACH,
  // A part for each rank of its own group.
  TO_OWN_GROUP,
  TO_NEIGHBOURS,
  // It starts or frees requests.
  STARTS,
  STARTS_ALL,
  FREES,
} Pattern;

// Which arguments are arrays, with an item for each rank.
enum { COUNTS = 1, TYPES = 2, COUNTS_IN_PLACE = 4 };

// Positions count from 0. None of these is ever the first, so 0 means that there is none.
typedef struct {
  const char *name;
  uint8_t pattern, count, type, peer, communicator;
  // The count and the type that hold if the first buffer is MPI_IN_PLACE.
  uint8_t count_in_place, type_in_place;
  uint8_t arrays, partitions, operation;
} Form;

// A name also stands for its forms that do not block, are persistent or have large counts.
// clang-format off
#define MPI_FORMS(ROW)                                                                             \
  ROW(send,                 TO_PEER,       1, 2, 3, 5)                                             \
  ROW(bsend,                TO_PEER,       1, 2, 3, 5)                                             \
  ROW(rsend,                TO_PEER,       1, 2, 3, 5)                                             \
  ROW(ssend,                TO_PEER,       1, 2, 3, 5)                                             \
  ROW(psend,                TO_PEER,       2, 3, 4, 6, .partitions = 1)                            \
  ROW(sendrecv,             TO_PEER,       1, 2, 3, 10)                                            \
  ROW(sendrecv_replace,     TO_PEER,       1, 2, 3, 7)                                             \
  ROW(put,                  TO_WINDOW,     1, 2, 3, 7)                                             \
  ROW(accumulate,           TO_WINDOW,     1, 2, 3, 8)                                             \
  ROW(get_accumulate,       TO_WINDOW,     1, 2, 6, 11, .operation = 10)                           \
  ROW(fetch_and_op,         TO_WINDOW,     0, 2, 3, 6, .operation = 5)                             \
  ROW(compare_and_swap,     TO_WINDOW,     0, 3, 4, 6)                                             \
  ROW(bcast,                ROOT_TO_ALL,   1, 2, 3, 4)                                             \
  ROW(reduce,               TO_PEER,       2, 3, 5, 6)                                             \
  ROW(allreduce,            TO_ALL,        2, 3, 0, 5)                                             \
  ROW(scan,                 TO_ALL,        2, 3, 0, 5)                                             \
  ROW(exscan,               TO_ALL,        2, 3, 0, 5)                                             \
  ROW(reduce_scatter_block, TO_OWN_GROUP,  2, 3, 0, 5)                                             \
  ROW(reduce_scatter,       TO_OWN_GROUP,  2, 3, 0, 5, .arrays = COUNTS)                           \
  ROW(gather,               TO_PEER,       1, 2, 6, 7, 4, 5)                                       \
  ROW(gatherv,              TO_PEER,       1, 2, 7, 8, 4, 6, COUNTS_IN_PLACE)                      \
  ROW(allgather,            TO_ALL,        1, 2, 0, 6, 4, 5)                                       \
  ROW(allgatherv,           TO_ALL,        1, 2, 0, 7, 4, 6, COUNTS_IN_PLACE)                      \
  ROW(scatter,              ROOT_TO_EACH,  1, 2, 6, 7)                                             \
  ROW(scatterv,             ROOT_TO_EACH,  1, 3, 7, 8, .arrays = COUNTS)                           \
  ROW(alltoall,             TO_EACH,       1, 2, 0, 6, 4, 5)                                       \
  ROW(alltoallv,            TO_EACH,       1, 3, 0, 8, 5, 7, COUNTS)                               \
  ROW(alltoallw,            TO_EACH,       1, 3, 0, 8, 5, 7, COUNTS | TYPES)                       \
  ROW(neighbor_allgather,   TO_NEIGHBOURS, 1, 2, 0, 6)                                             \
  ROW(neighbor_allgatherv,  TO_NEIGHBOURS, 1, 2, 0, 7)                                             \
  ROW(neighbor_alltoall,    TO_NEIGHBOURS, 1, 2, 0, 6)                                             \
  ROW(neighbor_alltoallv,   TO_NEIGHBOURS, 1, 3, 0, 8, .arrays = COUNTS)                           \
  ROW(neighbor_alltoallw,   TO_NEIGHBOURS, 1, 3, 0, 8, .arrays = COUNTS | TYPES)                   \
  ROW(start,                STARTS,        0)                                                      \
  ROW(startall,             STARTS_ALL,    0)                                                      \
  ROW(request_free,         FREES,         0)
// clang-format on

#endif
