// Questions to the program's MPI library, whose header we do not have.
#ifndef RT_COMPANIONS_MPI_LIBRARY_H
#define RT_COMPANIONS_MPI_LIBRARY_H

#include "core/entry.h"

// C's handle is a pointer or an int, and a word passes for either.
typedef uintptr_t Handle;

#define WEAK extern __attribute__((weak))
WEAK int PMPI_Initialized(int *is_initialized);
WEAK int PMPI_Type_size_x(Handle type, int64_t *size);
WEAK int PMPI_Comm_rank(Handle communicator, int *rank);
WEAK int PMPI_Comm_size(Handle communicator, int *size);
WEAK int PMPI_Comm_remote_size(Handle communicator, int *size);
WEAK int PMPI_Comm_test_inter(Handle communicator, int *is_inter);
WEAK int PMPI_Comm_group(Handle communicator, Handle *group);
WEAK int PMPI_Comm_remote_group(Handle communicator, Handle *group);
WEAK int PMPI_Win_get_group(Handle window, Handle *group);
WEAK int PMPI_Group_translate_ranks(Handle from, int count, const int *ranks, Handle to, int *out);
WEAK int PMPI_Group_free(Handle *group);
WEAK int PMPI_Topo_test(Handle communicator, int *kind);
WEAK int PMPI_Cartdim_get(Handle communicator, int *dimensions);
WEAK int PMPI_Cart_shift(Handle communicator, int dimension, int by, int *lower, int *upper);
WEAK int PMPI_Graph_neighbors_count(Handle communicator, int rank, int *count);
WEAK int PMPI_Graph_neighbors(Handle communicator, int rank, int count, int *ranks);
WEAK int PMPI_Dist_graph_neighbors_count(Handle communicator, int *in, int *out, int *is_weighted);
WEAK int PMPI_Dist_graph_neighbors(Handle communicator, int in, int *sources, int *source_weights,
                                   int out, int *destinations, int *weights);

typedef Handle FromFortran(int handle);
WEAK FromFortran PMPI_Comm_f2c, PMPI_Type_f2c, PMPI_Win_f2c, PMPI_Op_f2c, PMPI_Request_f2c;

// These tell the libraries apart.
WEAK char ompi_mpi_comm_world, ompi_mpi_op_no_op, MPIR_Dup_fn, PMPI_Abi_get_version;
// Fortran's MPI_IN_PLACE, in Open MPI and in MPICH.
WEAK char mpi_fortran_in_place_, *MPIR_F_MPI_IN_PLACE, MPIR_F08_MPI_IN_PLACE;

// The constants that differ between libraries.
typedef struct {
  // The world is 0 for a library that we do not know.
  Handle world, no_op;
  int root, cartesian, graph;
  bool has_small_handles;
} Library;

static inline Library library(void) {
  if (&ompi_mpi_comm_world)
    return (Library){(Handle)&ompi_mpi_comm_world, (Handle)&ompi_mpi_op_no_op, -4, 1, 2, false};
  // Intel's, Cray's and MVAPICH have the ABI of MPICH.
  if (&MPIR_Dup_fn)
    return (Library){0x44000000, 0x5800000e, -3, 2, 1, true};
  // The standard ABI of MPI 5.
  return (Library){&PMPI_Abi_get_version ? 0x101 : 0, 0x3d, -4, 211, 212, false};
}

// A weak reference takes nothing out of an archive, so a static link may lack any of these.
static inline bool can_be_asked(void) {
  return PMPI_Initialized && PMPI_Type_size_x && PMPI_Comm_rank && PMPI_Comm_size &&
         PMPI_Comm_remote_size && PMPI_Comm_test_inter && PMPI_Comm_group &&
         PMPI_Comm_remote_group && PMPI_Win_get_group && PMPI_Group_translate_ranks &&
         PMPI_Group_free &&
         (!&ompi_mpi_comm_world ||
          (PMPI_Comm_f2c && PMPI_Type_f2c && PMPI_Win_f2c && PMPI_Op_f2c && PMPI_Request_f2c));
}

static inline bool knows_topologies(void) {
  return library().world && PMPI_Topo_test && PMPI_Cartdim_get && PMPI_Cart_shift &&
         PMPI_Graph_neighbors_count && PMPI_Graph_neighbors && PMPI_Dist_graph_neighbors_count &&
         PMPI_Dist_graph_neighbors;
}

// MPICH's handles are the same in both languages.
static inline Handle handle_from_fortran(FromFortran *convert, int handle) {
  return library().has_small_handles || !convert ? (uint32_t)handle : convert(handle);
}

static inline int ask(int (*question)(Handle, int *), Handle communicator) {
  int answer = 0;
  question(communicator, &answer);
  return answer;
}

// How many ranks a call on it can send to.
static inline int peer_count(Handle communicator) {
  return ask(ask(PMPI_Comm_test_inter, communicator) ? PMPI_Comm_remote_size : PMPI_Comm_size,
             communicator);
}

// A program that uses sessions has no world.
static inline bool has_world(void) {
  int is_initialized = 0;
  PMPI_Initialized(&is_initialized);
  return is_initialized && library().world;
}

// The rank in MPI_COMM_WORLD, or a negative number if it has none. A handle may come to mean
// another communicator without our seeing it, so no answer is kept.
static inline int world_rank(Handle communicator, bool is_window, int rank) {
  if (!has_world())
    return -1;
  if (!is_window && communicator == library().world)
    return rank;
  Handle group = 0, world = 0;
  int translated = -1;
  (is_window                                 ? PMPI_Win_get_group
   : ask(PMPI_Comm_test_inter, communicator) ? PMPI_Comm_remote_group
                                             : PMPI_Comm_group)(communicator, &group);
  PMPI_Comm_group(library().world, &world);
  PMPI_Group_translate_ranks(group, 1, &rank, world, &translated);
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return translated;
}

// In the order of a call's buffers. Some may be MPI_PROC_NULL. The caller frees the list, which is
// null if there is no memory.
static inline int *neighbours_of(Handle communicator, int *count) {
  int kind = ask(PMPI_Topo_test, communicator), rank = ask(PMPI_Comm_rank, communicator), in = 0;
  if (kind == library().cartesian)
    *count = 2 * ask(PMPI_Cartdim_get, communicator);
  else if (kind == library().graph)
    PMPI_Graph_neighbors_count(communicator, rank, count);
  else
    PMPI_Dist_graph_neighbors_count(communicator, &in, count, &(int){0});
  size_t out = (size_t)*count;
  int *ranks = instrumentor_allocate((2 * (out + (size_t)in) + 1) * sizeof(int));
  if (!ranks)
    return NULL;
  if (kind == library().cartesian)
    for (size_t i = 0; i < out; i += 2)
      PMPI_Cart_shift(communicator, (int)i / 2, 1, &ranks[i], &ranks[i + 1]);
  else if (kind == library().graph)
    PMPI_Graph_neighbors(communicator, rank, *count, ranks);
  else
    PMPI_Dist_graph_neighbors(communicator, in, ranks + 2 * out, ranks + 2 * out + in, *count,
                              ranks, ranks + out);
  return ranks;
}

#endif
