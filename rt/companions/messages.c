// The hooks that the rewriter adds once beside all the tools that measure time, to count the bytes
// that calls of MPI send, and to whom.
#include "abi/result_format.h"
#include "companions/mpi_calls.h"
#include "companions/mpi_library.h"

#define AS_CHOICE(name, ...) "|" #name
#define SENDS "[ir]?(?:(?!)" MPI_FORMS(AS_CHOICE) ")(_init)?"
// Such a request sends nothing, but may have the handle of an earlier one that did.
#define SENDS_NOTHING "(p?recv|barrier)_init"
#define NAMED(names) "callee_name.matches(\"(?i)^mpix?_(" names ")(_c|(_f08(ts)?(_large)?)?_)?$\")"
INSTRUMENTOR_FILTER(pre_call, "category == mpi && " NAMED("request_free"));
// MPI is asked about a call's arguments only once it has accepted them.
INSTRUMENTOR_FILTER(post_call, "category == mpi && " NAMED(SENDS "|" SENDS_NOTHING));

#pragma clang diagnostic ignored "-Wmissing-field-initializers"
#define AS_FORM(name, ...) {#name, __VA_ARGS__},
static const Form forms[] = {MPI_FORMS(AS_FORM)};

extern __attribute__((visibility("hidden"))) KitPages __instrumentor_core_pages;

// What a function's name says.
typedef union {
  struct {
    // The position in `forms` plus 1, or 0.
    uint8_t form;
    // Fortran passes everything by its address, and some of its bindings a buffer by a descriptor.
    bool is_fortran, has_descriptors;
    bool has_large_counts, is_persistent, is_known;
  };
  uint64_t word;
} Binding;

// What follows `word` at the start of the name, whose case does not matter; or null.
static const char *after(const char *name, const char *word) {
  for (; *word; name++, word++)
    if (*name != *word && *name + ('a' - 'A') != *word)
      return NULL;
  return name;
}

static const char *skip(const char *name, const char *word) {
  return after(name, word) ? after(name, word) : name;
}

// Whether the name is that one, with the suffixes of some binding. It then fills those in.
static bool is_named(const char *name, const char *stem, Binding *binding) {
  const char *end = after(name, stem);
  if (!end)
    return false;
  const char *language = skip(end, "_init"), *size = skip(skip(language, "_f08ts"), "_f08"),
             *rest = skip(skip(size, "_large"), "_c");
  if (*skip(rest, "_"))
    return false;
  binding->is_persistent = language != end;
  binding->has_descriptors = after(language, "_f08ts");
  binding->has_large_counts = rest != size;
  return true;
}

static Binding read_name(const char *name) {
  Binding binding = {.is_fortran = *name == 'm', .is_persistent = true, .is_known = true};
  name = skip(skip(name, "mpi_"), "mpix_");
  // A call that does not block has an I before its name, or if it is one-sided an R.
  const char *blocking = after(name, "i") || after(name, "r") ? name + 1 : name;
  for (size_t i = 0; i < sizeof forms / sizeof *forms && !binding.form; i++)
    if (is_named(name, forms[i].name, &binding) || is_named(blocking, forms[i].name, &binding))
      binding.form = (uint8_t)(i + 1);
  return binding;
}

static Binding binding_of(const char *name) {
  static struct instrumentor_map known;
  Binding binding = {.word = instrumentor_map_get(&known, (uintptr_t)name)};
  if (!binding.is_known)
    instrumentor_map_put(&known, (uintptr_t)name, (binding = read_name(name)).word);
  return binding;
}

typedef struct Message {
  struct Message *next;
  int32_t to;
  uint64_t bytes;
} Message;

typedef struct {
  const void *parameters;
  uint32_t count;
  Binding binding;
  // A persistent call's messages go to this list, and others are sent at once.
  Message **kept;
  uint64_t bytes_sent;
} Call;

static const void *entry_at(const Call *call, uint32_t position, ValuePackHeader *header) {
  return getValuePackEntry(call->parameters, call->count, position, header);
}

static const void *pointer_at(const Call *call, uint32_t position) {
  const void *const *entry = entry_at(call, position, NULL);
  return entry ? *entry : NULL;
}

static int64_t number_in(const void *array, int index, bool is_large) {
  return is_large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static int64_t number_at(const Call *call, uint32_t position, bool is_large) {
  ValuePackHeader header;
  const void *entry = entry_at(call, position, &header);
  if (!entry)
    return 0;
  return call->binding.is_fortran ? number_in(pointer_at(call, position), 0, is_large)
                                  : number_in(entry, 0, header.size > sizeof(int));
}

static Handle handle_in(const Call *call, const void *array, int index, FromFortran *convert) {
  if (call->binding.is_fortran)
    return handle_from_fortran(convert, ((const int *)array)[index]);
  return library().has_small_handles ? ((const uint32_t *)array)[index]
                                     : ((const Handle *)array)[index];
}

static Handle handle_at(const Call *call, uint32_t position, FromFortran *convert) {
  return handle_in(
      call, call->binding.is_fortran ? pointer_at(call, position) : entry_at(call, position, NULL),
      0, convert);
}

static bool is_in_place(const Call *call) {
  const void *buffer = pointer_at(call, 0);
  if (!call->binding.is_fortran)
    return (intptr_t)buffer == 1 || (intptr_t)buffer == -1;
  if (buffer && call->binding.has_descriptors)
    buffer = *(const void *const *)buffer;
  return buffer && (buffer == &mpi_fortran_in_place_ || buffer == &MPIR_F08_MPI_IN_PLACE ||
                    (&MPIR_F_MPI_IN_PLACE && buffer == MPIR_F_MPI_IN_PLACE));
}

// Of the part for the rank or the neighbour at this index. Where nothing is sent, MPI ignores the
// count and the type. They can then be anything, and so this must not be asked.
static uint64_t size_of_part(const Call *call, const Form *form, int index) {
  bool in_place = form->count_in_place && is_in_place(call),
       is_large = call->binding.has_large_counts || form->partitions;
  uint32_t count_at = in_place ? form->count_in_place : form->count,
           type_at = in_place ? form->type_in_place : form->type;
  int64_t count = 1, size = 0;
  if (form->arrays & COUNTS || (in_place && form->arrays & COUNTS_IN_PLACE))
    count = number_in(pointer_at(call, count_at), index, is_large);
  else if (count_at)
    count = number_at(call, count_at, is_large);
  if (form->partitions)
    count *= number_at(call, form->partitions, false);
  if (count > 0)
    PMPI_Type_size_x(form->arrays & TYPES
                         ? handle_in(call, pointer_at(call, type_at), index, PMPI_Type_f2c)
                         : handle_at(call, type_at, PMPI_Type_f2c),
                     &size);
  return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static void send(Call *call, int32_t to, uint64_t bytes) {
  if (!call->kept) {
    call->bytes_sent += bytes;
    __instrumentor_core_add_message(has_world() ? ask(PMPI_Comm_rank, library().world) : PEER_OTHER,
                                    to, bytes);
    return;
  }
  Message *message = instrumentor_allocate(sizeof *message);
  if (!message)
    return;
  *message = (Message){*call->kept, to, bytes};
  *call->kept = message;
}

static void send_to_rank(Call *call, const Form *form, Handle communicator, int rank,
                         uint64_t bytes) {
  int to = world_rank(communicator, form->pattern == TO_WINDOW, rank);
  send(call, to < 0 ? PEER_OTHER : to, bytes);
}

// Equal parts are one message, or else a large job's table would have the square of its ranks.
static void send_parts(Call *call, const Form *form, Handle communicator) {
  bool is_reduced = form->pattern == TO_OWN_GROUP;
  int count = is_reduced ? ask(PMPI_Comm_size, communicator) : peer_count(communicator);
  uint64_t total = form->arrays ? 0 : (uint64_t)count * size_of_part(call, form, 0);
  for (int rank = 0; form->arrays && rank < count; rank++) {
    uint64_t bytes = size_of_part(call, form, rank);
    if (is_reduced)
      total += bytes;
    else if (bytes)
      send_to_rank(call, form, communicator, rank, bytes);
  }
  if (!form->arrays || is_reduced)
    send(call, PEER_ALL, total);
}

static void send_to_neighbours(Call *call, const Form *form, Handle communicator) {
  int count = 0, *ranks = knows_topologies() ? neighbours_of(communicator, &count) : NULL;
  if (!ranks)
    __instrumentor_core_caution_of_mpi();
  for (int i = 0; ranks && i < count; i++)
    if (ranks[i] >= 0)
      send_to_rank(call, form, communicator, ranks[i], size_of_part(call, form, i));
  instrumentor_free(ranks);
}

// Between two groups, the root passes MPI_ROOT, and the rest of its group MPI_PROC_NULL.
static bool is_root(Handle communicator, int root) {
  return root < 0 ? root == library().root
                  : root == ask(PMPI_Comm_rank, communicator) &&
                        !ask(PMPI_Comm_test_inter, communicator);
}

static void send_by_form(Call *call, const Form *form) {
  Handle communicator = handle_at(call, form->communicator,
                                  form->pattern == TO_WINDOW ? PMPI_Win_f2c : PMPI_Comm_f2c);
  int peer = form->peer ? (int)number_at(call, form->peer, false) : 0;
  bool is_from_root = form->pattern == ROOT_TO_ALL || form->pattern == ROOT_TO_EACH;
  if (is_from_root ? !is_root(communicator, peer) : peer < 0)
    return;
  if (form->operation && handle_at(call, form->operation, PMPI_Op_f2c) == library().no_op)
    return;
  int own_part = form->arrays & COUNTS_IN_PLACE ? ask(PMPI_Comm_rank, communicator) : 0;
  if (form->pattern == TO_PEER || form->pattern == TO_WINDOW)
    send_to_rank(call, form, communicator, peer, size_of_part(call, form, own_part));
  else if (form->pattern == TO_ALL || form->pattern == ROOT_TO_ALL)
    send(call, PEER_ALL, size_of_part(call, form, own_part));
  else if (form->pattern == TO_NEIGHBOURS)
    send_to_neighbours(call, form, communicator);
  else
    send_parts(call, form, communicator);
}

static Handle request_at(const Call *call, uint32_t position, int index) {
  return handle_in(call, pointer_at(call, position), index, PMPI_Request_f2c);
}

static Message *as_messages(uint64_t word) {
  return (Message *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

static void start(Call *call, Handle request) {
  for (const Message *message =
           as_messages(instrumentor_map_get(__instrumentor_core_requests(), request));
       message; message = message->next)
    send(call, message->to, message->bytes);
}

static void keep(Handle request, const Message *messages) {
  for (Message *old = as_messages(instrumentor_map_put(__instrumentor_core_requests(), request,
                                                       (uintptr_t)messages)),
               *next;
       old; old = next) {
    next = old->next;
    instrumentor_free(old);
  }
}

// A program may have a function of its own with such a name, but hardly with the same parameters.
static bool has_its_parameters(const Call *call, const Form *form) {
  uint32_t count = call->count - call->binding.is_fortran;
  if (!form || form->communicator)
    return call->count > (form ? form->communicator : 2U) + call->binding.is_fortran;
  return count == (form->pattern == STARTS_ALL ? 2 : 1);
}

static const Form *form_of(const Call *call) {
  return call->binding.form ? &forms[call->binding.form - 1] : NULL;
}

// False if it is not to be counted.
static bool open_call(Call *call, const char *name, int32_t count, const void *parameters) {
  if (!(__instrumentor_core_pages.categories >> INSTRUMENTOR_CATEGORY_MPI & 1))
    return false;
  *call = (Call){parameters, (uint32_t)count, binding_of(name)};
  if (!has_its_parameters(call, form_of(call)))
    return false;
  if (!can_be_asked())
    __instrumentor_core_caution_of_mpi();
  return can_be_asked();
}

// Afterwards, the request's handle is gone.
__attribute__((noinline)) void __instrumentor_pre_call(char *callee_name, int32_t num_parameters,
                                                       const void *parameters) {
  Call call;
  if (open_call(&call, callee_name, num_parameters, parameters) && pointer_at(&call, 0))
    keep(request_at(&call, 0, 0), NULL);
}

// Fortran's error code is the last argument, and mpi_f08 may leave it out.
static bool has_failed(const Call *call, int64_t returned) {
  const int *code = call->binding.is_fortran ? pointer_at(call, call->count - 1) : NULL;
  return code ? *code : returned;
}

__attribute__((noinline)) void __instrumentor_post_call(char *callee_name, int64_t return_value,
                                                        int32_t num_parameters,
                                                        const void *parameters) {
  Call call;
  if (!open_call(&call, callee_name, num_parameters, parameters) || has_failed(&call, return_value))
    return;
  const Form *form = form_of(&call);
  Message *messages = NULL;
  call.kept = call.binding.is_persistent ? &messages : NULL;
  if (form && form->communicator)
    send_by_form(&call, form);
  else if (form && form->pattern == STARTS)
    start(&call, request_at(&call, 0, 0));
  else if (form && form->pattern == STARTS_ALL)
    for (int i = 0; i < number_at(&call, 0, false); i++)
      start(&call, request_at(&call, 1, i));
  if (call.kept)
    keep(request_at(&call, call.count - 1 - call.binding.is_fortran, 0), messages);
  else
    __instrumentor_core_add_bytes_sent(callee_name, call.bytes_sent);
}
