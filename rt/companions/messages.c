// The hooks that the rewriter adds once beside all the tools that measure time, to count the bytes
// that calls of MPI send. A name is a constant, so each site keeps only the code for its own.
#include "core/entry.h"

// clang-format off
INSTRUMENTOR_FILTER(pre_call,
    "category == mpi && callee_name.matches(\"(?i)^mpi_(i?[bsr]?send|sendrecv(_replace)?|r?put|r?accumulate|"
    "i?(bcast|(all)?reduce|(ex)?scan|(all)?gather|alltoall))(_f08(ts)?_|_)?$\")");
// clang-format on

// A handle is a pointer or an int, and a word passes for either.
typedef uintptr_t Handle;

__attribute__((weak)) int PMPI_Type_size(Handle type, int *size);
__attribute__((weak)) int PMPI_Comm_rank(Handle communicator, int *rank);
__attribute__((weak)) int PMPI_Comm_size(Handle communicator, int *size);
__attribute__((weak)) void pmpi_type_size_(Handle type, int *size, int *error);
__attribute__((weak)) void pmpi_comm_rank_(Handle communicator, int *rank, int *error);
__attribute__((weak)) void pmpi_comm_size_(Handle communicator, int *size, int *error);
// Fortran's MPI_IN_PLACE, in Open MPI and in MPICH.
extern __attribute__((weak)) char mpi_fortran_in_place_, *MPIR_F_MPI_IN_PLACE;

extern __attribute__((visibility("hidden"))) KitPages __instrumentor_core_pages;

typedef struct {
  const void *parameters;
  uint32_t count;
  // Fortran passes everything by its address.
  bool is_fortran;
} Call;

static Handle handle_at(Call call, uint32_t position) {
  ValuePackHeader header;
  const void *value = getValuePackEntry(call.parameters, call.count, position, &header);
  if (!value)
    return 0;
  return header.size == sizeof(int) ? (Handle) * (const int *)value : *(const Handle *)value;
}

static int number_at(Call call, uint32_t position) {
  Handle handle = handle_at(call, position);
  return call.is_fortran && handle ? *(const int *)handle // NOLINT(performance-no-int-to-ptr)
                                   : (int)handle;
}

static int ask(Call call, uint32_t position, int (*in_c)(Handle, int *),
               void (*in_fortran)(Handle, int *, int *)) {
  int answer = 0, error;
  if (call.is_fortran && in_fortran)
    in_fortran(handle_at(call, position), &answer, &error);
  else if (!call.is_fortran && in_c)
    in_c(handle_at(call, position), &answer);
  return answer;
}

// The count and the type are then passed over by MPI, and may be anything.
static bool is_in_place(Call call) {
  Handle buffer = handle_at(call, 0);
  if (!call.is_fortran)
    return buffer == 1 || buffer == (Handle)-1;
  return buffer == (Handle)&mpi_fortran_in_place_ ||
         (&MPIR_F_MPI_IN_PLACE && buffer == (Handle)MPIR_F_MPI_IN_PLACE);
}

static bool mentions(const char *name, const char *word) {
  for (; *name; name++) {
    size_t length = 0;
    while (word[length] && (name[length] | ('a' - 'A')) == word[length])
      length++;
    if (!word[length])
      return true;
  }
  return false;
}

static uint64_t bytes_sent(const char *name, Call call) {
  enum { BCAST_ROOT = 3, BCAST_COMMUNICATOR = 4, ALLTOALL_COMMUNICATOR = 6 };
  bool is_alltoall = mentions(name, "alltoall");
  if ((is_alltoall || mentions(name, "gather")) && is_in_place(call))
    return 0;
  if (mentions(name, "bcast") &&
      number_at(call, BCAST_ROOT) != ask(call, BCAST_COMMUNICATOR, PMPI_Comm_rank, pmpi_comm_rank_))
    return 0;
  // The count follows the buffer, or both buffers; and the type follows the count.
  uint32_t position = mentions(name, "reduce") || mentions(name, "scan") ? 2 : 1;
  int count = number_at(call, position);
  int size = count > 0 ? ask(call, position + 1, PMPI_Type_size, pmpi_type_size_) : 0;
  int copies = is_alltoall ? ask(call, ALLTOALL_COMMUNICATOR, PMPI_Comm_size, pmpi_comm_size_) : 1;
  return size > 0 ? (uint64_t)count * (uint64_t)size * (uint64_t)copies : 0;
}

__attribute__((noinline)) void __instrumentor_pre_call(char *callee_name, int32_t num_parameters,
                                                       const void *parameters) {
  if (__instrumentor_core_pages.categories >> INSTRUMENTOR_CATEGORY_MPI & 1)
    __instrumentor_core_add_bytes_sent(
        bytes_sent(callee_name, (Call){parameters, (uint32_t)num_parameters, *callee_name == 'm'}));
}
