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
__attribute__((weak)) int PMPI_Comm_remote_size(Handle communicator, int *size);
__attribute__((weak)) int PMPI_Comm_test_inter(Handle communicator, int *is_inter);
__attribute__((weak)) void pmpi_type_size_(Handle type, int *size, int *error);
__attribute__((weak)) void pmpi_comm_rank_(Handle communicator, int *rank, int *error);
__attribute__((weak)) void pmpi_comm_size_(Handle communicator, int *size, int *error);
__attribute__((weak)) void pmpi_comm_remote_size_(Handle communicator, int *size, int *error);
__attribute__((weak)) void pmpi_comm_test_inter_(Handle communicator, int *is_inter, int *error);
// Fortran's MPI_IN_PLACE, in Open MPI and in MPICH.
extern __attribute__((weak)) char mpi_fortran_in_place_, *MPIR_F_MPI_IN_PLACE,
    MPIR_F08_MPI_IN_PLACE;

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

static bool is_in_place(const char *name, Call call) {
  Handle buffer = handle_at(call, 0);
  if (!call.is_fortran)
    return buffer == 1 || buffer == (Handle)-1;
  // These take a descriptor, which starts with the address.
  if (buffer && mentions(name, "f08ts"))
    buffer = *(const Handle *)buffer; // NOLINT(performance-no-int-to-ptr)
  return buffer == (Handle)&mpi_fortran_in_place_ || buffer == (Handle)&MPIR_F08_MPI_IN_PLACE ||
         (&MPIR_F_MPI_IN_PLACE && buffer == (Handle)MPIR_F_MPI_IN_PLACE);
}

static bool is_intercommunicator(Call call, uint32_t position) {
  return ask(call, position, PMPI_Comm_test_inter, pmpi_comm_test_inter_);
}

// Between two groups, the root passes MPI_ROOT, and the rest of its group MPI_PROC_NULL. Open MPI
// has -4 and -2 for these, and MPICH -3 and -1.
static bool is_root_of_broadcast(Call call) {
  enum { ROOT = 3, COMMUNICATOR = 4, LARGEST_MPI_ROOT = -3 };
  int root = number_at(call, ROOT);
  if (root < 0)
    return root <= LARGEST_MPI_ROOT;
  return root == ask(call, COMMUNICATOR, PMPI_Comm_rank, pmpi_comm_rank_) &&
         !is_intercommunicator(call, COMMUNICATOR);
}

// How many times this rank sends its buffer. Where that is 0, MPI may ignore the count and the
// type, which can then be anything, and so must not be asked about.
static int copies_sent(const char *name, Call call) {
  enum { DESTINATION = 3, REDUCE_ROOT = 5, GATHER_ROOT = 6, ALLTOALL_COMMUNICATOR = 6 };
  if (mentions(name, "bcast"))
    return is_root_of_broadcast(call);
  if (mentions(name, "alltoall") && is_in_place(name, call))
    return 0;
  if (mentions(name, "alltoall"))
    return is_intercommunicator(call, ALLTOALL_COMMUNICATOR)
               ? ask(call, ALLTOALL_COMMUNICATOR, PMPI_Comm_remote_size, pmpi_comm_remote_size_)
               : ask(call, ALLTOALL_COMMUNICATOR, PMPI_Comm_size, pmpi_comm_size_);
  if (mentions(name, "gather"))
    return (mentions(name, "all") || number_at(call, GATHER_ROOT) >= 0) && !is_in_place(name, call);
  if (mentions(name, "reduce"))
    return mentions(name, "all") || number_at(call, REDUCE_ROOT) >= 0;
  return mentions(name, "scan") || number_at(call, DESTINATION) >= 0;
}

static uint64_t bytes_sent(const char *name, Call call) {
  // The count follows the buffer, or both buffers; and the type follows the count.
  uint32_t position = mentions(name, "reduce") || mentions(name, "scan") ? 2 : 1;
  int copies = copies_sent(name, call), count = copies ? number_at(call, position) : 0;
  int size = count > 0 ? ask(call, position + 1, PMPI_Type_size, pmpi_type_size_) : 0;
  return size > 0 ? (uint64_t)count * (uint64_t)size * (uint64_t)copies : 0;
}

__attribute__((noinline)) void __instrumentor_pre_call(char *callee_name, int32_t num_parameters,
                                                       const void *parameters) {
  if (__instrumentor_core_pages.categories >> INSTRUMENTOR_CATEGORY_MPI & 1)
    __instrumentor_core_add_bytes_sent(
        callee_name,
        bytes_sent(callee_name, (Call){parameters, (uint32_t)num_parameters, *callee_name == 'm'}));
}
