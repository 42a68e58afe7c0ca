// The time that a GPU takes for each kernel and copy, from the events of HIP or CUDA.
//
// An event goes into the stream before the work, and one after it. They are read at a later launch,
// once they have passed, so the program never waits for them.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(device, operations, device_ns, bytes, untimed);
INSTRUMENTOR_UNIT(device_ns, "ns");
INSTRUMENTOR_WEIGHT(device_ns);
INSTRUMENTOR_LABEL(launched);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

// clang-format off
#define WORK "(Ext|Module)?Launch(Cooperative)?Kernel(ExC)?|GraphLaunch|Mem(cpy(2D|3D|Peer|[HD]to[HD]|(To|From)Symbol)?|set)(Async)?"
#define CALLS "callee_name.matches(\"^(hip|cuda)(" WORK "|DeviceReset)(_spt|_ptsz|_ptds)?$\")"
// clang-format on

INSTRUMENTOR_FILTER(pre_call, CALLS);
INSTRUMENTOR_FILTER(post_call, CALLS);
INSTRUMENTOR_SPANS();
INSTRUMENTOR_NUMBER_SETTING(most_spans, 20000);

enum { SUCCESS = 0, NOT_READY = 600, MOST_DEVICES = 64, MOST_PENDING = 1 << 14 };

// ---- The GPU's runtime

typedef void *Event, *Stream;

// clang-format off
#define FUNCTIONS(ROW, api)                                                                        \
  ROW(api, PeekAtLastError, void) ROW(api, GetLastError, void) ROW(api, GetDevice, int *)          \
  ROW(api, StreamIsCapturing, Stream, int *) ROW(api, FuncGetAttributes, void *, const void *)     \
  ROW(api, EventCreate, Event *) ROW(api, EventRecord, Event, Stream) ROW(api, EventQuery, Event)  \
  ROW(api, EventElapsedTime, float *, Event, Event)
// clang-format on
#define MEMBER(api, name, ...) int (*name)(__VA_ARGS__);
#define DECLARATION(api, name, ...) __attribute__((weak)) int api##name(__VA_ARGS__);
#define ADDRESS(api, name, ...) api##name,

typedef struct {
  FUNCTIONS(MEMBER, )
} Api;

FUNCTIONS(DECLARATION, hip)
FUNCTIONS(DECLARATION, cuda)
static const Api hip = {FUNCTIONS(ADDRESS, hip)}, cuda = {FUNCTIONS(ADDRESS, cuda)};

// ---- Work that is being timed

typedef struct Work {
  struct Work *next;
  const Api *api;
  int device;
  Stream stream;
  Event start, end;
  // When the host asked for it.
  uint64_t asked_ns;
  const struct instrumentor_site *site;
  const char *name;
} Work;

typedef struct {
  // Their events can be used again.
  Work *spare;
  // The last that has been timed, and when it began on the host's clock.
  Work *anchor;
  uint64_t anchor_ns;
  // From its streams to their numbers, from 1.
  struct instrumentor_map streams;
  uint64_t stream_count;
} Device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Device devices[MOST_DEVICES];
// Oldest first.
static Work *pending, **pending_end = &pending;
static uint64_t pending_count, span_count;
// A child must leave its parent's GPUs alone.
static _Atomic pid_t owner;
static bool will_finish;

static void count_untimed(const struct instrumentor_site *site, const char *name) {
  instrumentor_count_as(site, untimed, 1, name);
  instrumentor_caution(
      "What is untimed is not in the times: it was part of a graph's capture, came "
      "while an error was pending, or had not ended when the program did");
}

static void give_back(Work *work) {
  work->next = devices[work->device].spare;
  devices[work->device].spare = work;
}

static void add_span(const Work *work, uint64_t start_ns, uint64_t duration_ns) {
  Device *device = &devices[work->device];
  if (++span_count > most_spans) {
    instrumentor_caution(
        "A timeline has only the first kernels and copies; see INSTRUMENTOR_DEVICE_MOST_SPANS");
    return;
  }
  uint64_t number =
      instrumentor_map_claim(&device->streams, (uintptr_t)work->stream, device->stream_count + 1);
  device->stream_count += number > device->stream_count;
  char track[48];
  snprintf(track, sizeof track, "GPU %d, stream %llu", work->device, (unsigned long long)number);
  spans(track, work->name, (int64_t)start_ns)->duration_ns = duration_ns;
}

// Events tell only of distances. Work cannot begin before it is asked for, which sets the clock.
static void count_time(Work *work) {
  Device *device = &devices[work->device];
  float milliseconds, since_anchor;
  if (work->api->EventElapsedTime(&milliseconds, work->start, work->end) != SUCCESS) {
    count_untimed(work->site, work->name);
    return;
  }
  uint64_t duration_ns = milliseconds > 0 ? (uint64_t)(milliseconds * 1e6 + 0.5) : 0, start_ns = 0;
  instrumentor_count_as(work->site, device_ns, duration_ns, work->name);
  if (device->anchor &&
      work->api->EventElapsedTime(&since_anchor, device->anchor->start, work->start) == SUCCESS)
    start_ns = device->anchor_ns + (uint64_t)(int64_t)(since_anchor * 1e6 + 0.5);
  device->anchor_ns = start_ns > work->asked_ns ? start_ns : work->asked_ns;
  add_span(work, device->anchor_ns, duration_ns);
  if (device->anchor)
    give_back(device->anchor);
  device->anchor = work;
}

static Work *take_pending(void) {
  Work *work = pending;
  pending_count--;
  if (!(pending = work->next))
    pending_end = &pending;
  return work;
}

static void read_passed_events(void) {
  while (pending && pending->api->EventQuery(pending->end) != NOT_READY)
    count_time(take_pending());
}

// The event after a copy may lag a little, though the program has waited for that copy.
static void *read_last_events(void *unused) {
  enum { ATTEMPTS = 100, PAUSE_NS = 1000000 };
  for (int i = 0; read_passed_events(), pending && i < ATTEMPTS; i++)
    instrumentor_sleep(PAUSE_NS);
  while (pending) {
    const Work *work = take_pending();
    count_untimed(work->site, work->name);
  }
  return unused;
}

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

// At exit HIP's thread-locals are gone, and a new thread has its own. But a library may be here
// because of dlclose, whose lock that thread could wait for.
static void finish(void) {
  if (owner != getpid())
    return;
  pthread_mutex_lock(&lock);
  bool is_in_executable = (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
  pthread_t thread;
  if (pending && pending->api == &hip && is_in_executable &&
      !pthread_create(&thread, NULL, read_last_events, NULL))
    pthread_join(thread, NULL);
  else
    read_last_events(NULL);
  will_finish = false;
  pthread_mutex_unlock(&lock);
}

// Null if there are no events for it.
static Work *new_work(const Api *api, int device) {
  Work *work = devices[device].spare;
  if (work) {
    devices[device].spare = work->next;
    return work;
  }
  if (pending_count >= MOST_PENDING || !(work = instrumentor_allocate(sizeof *work)))
    return NULL;
  if (api->EventCreate(&work->start) == SUCCESS && api->EventCreate(&work->end) == SUCCESS)
    return work;
  instrumentor_free(work);
  return NULL;
}

// ---- The program's calls

typedef struct {
  // Without its "hip" or "cuda".
  const char *name;
  const Api *api;
  const void *parameters;
  int32_t count;
} Call;

static Call call_of(const char *callee_name, int32_t count, const void *parameters) {
  bool is_of_hip = *callee_name == 'h';
  return (Call){callee_name + strlen(is_of_hip ? "hip" : "cuda"), is_of_hip ? &hip : &cuda,
                parameters, count};
}

static bool is_a(const Call *call, const char *part) {
  return strstr(call->name, part);
}

// A negative position counts from the end, since a dim3 may be passed as two.
static void *pointer_at(const Call *call, int32_t position) {
  void *const *entry =
      getValuePackEntry(call->parameters, (uint32_t)call->count,
                        (uint32_t)(position < 0 ? call->count + position : position), NULL);
  return entry ? *entry : NULL;
}

static Stream stream_of(const Call *call) {
  // In a launch's configuration it follows the grid, the block and the shared memory.
  enum { STREAM_IN_CONFIGURATION = 4, STREAM_OF_THREAD = 2 };
  Stream stream =
      is_a(call, "ExC")
          ? pointer_at(call, 0) ? ((Stream *)pointer_at(call, 0))[STREAM_IN_CONFIGURATION] : NULL
      : is_a(call, "Ext")                                  ? pointer_at(call, -4)
      : is_a(call, "Module") && !is_a(call, "Cooperative") ? pointer_at(call, -3)
      : is_a(call, "Module")                               ? pointer_at(call, -2)
      : is_a(call, "Launch") || is_a(call, "Async")        ? pointer_at(call, -1)
                                                           : NULL;
  return !stream && is_a(call, "_") ? (Stream)STREAM_OF_THREAD
                                    : stream; // NOLINT(performance-no-int-to-ptr)
}

static bool has_plain_size(const Call *call) {
  return is_a(call, "Mem") && !is_a(call, "2D") && !is_a(call, "3D") && !is_a(call, "Peer");
}

static const char *name_of(const Call *call, const char *callee_name, const char *kernel_name) {
  static const char *const copies[] = {"(copy within the host)", "(copy to the device)",
                                       "(copy from the device)", "(copy within the device)"};
  enum { KIND_POSITION = 3 };
  bool has_kind =
      is_a(call, "Memcpy") && has_plain_size(call) && !is_a(call, "to") && !is_a(call, "Symbol");
  const uint32_t *kind =
      has_kind ? getValuePackEntry(call->parameters, (uint32_t)call->count, KIND_POSITION, NULL)
               : NULL;
  return kernel_name                                      ? kernel_name
         : kind && *kind < sizeof copies / sizeof *copies ? copies[*kind]
                                                          : callee_name;
}

// The first launch would else have the time that it takes to load the code.
static void load_kernel(const Call *call, int device) {
  static struct instrumentor_map loaded;
  const void *kernel =
      is_a(call, "Kernel") && !is_a(call, "Module") ? pointer_at(call, is_a(call, "ExC")) : NULL;
  uint64_t attributes[64];
  if (kernel &&
      !instrumentor_map_put(&loaded, (uintptr_t)kernel * MOST_DEVICES + (uint64_t)device, true))
    call->api->FuncGetAttributes(attributes, kernel);
}

// Null if it cannot be timed. It needs the lock.
static Work *begin(const Call *call) {
  Stream stream = stream_of(call);
  int device, is_capturing = false;
  if (call->api->GetDevice(&device) != SUCCESS || device >= MOST_DEVICES ||
      call->api->StreamIsCapturing(stream, &is_capturing) != SUCCESS || is_capturing)
    return NULL;
  read_passed_events();
  load_kernel(call, device);
  Work *work = new_work(call->api, device);
  if (!work)
    return NULL;
  // The GPU's runtime has set up its own end by now, so ours comes before that.
  will_finish = will_finish || !atexit(finish);
  *work = (Work){NULL,
                 call->api,
                 device,
                 stream,
                 work->start,
                 work->end,
                 .asked_ns = instrumentor_nanoseconds()};
  if (call->api->EventRecord(work->start, stream) == SUCCESS)
    return work;
  give_back(work);
  return NULL;
}

// A reset destroys the events.
static void forget_device(const Api *api) {
  int device;
  read_last_events(NULL);
  if (api->GetDevice(&device) == SUCCESS && device < MOST_DEVICES)
    devices[device].spare = devices[device].anchor = NULL;
}

// Our calls would replace an error that the program has yet to ask for, and must leave none.
static bool take_runtime(const Api *api) {
  pid_t none = 0, own = getpid();
  return (__c11_atomic_compare_exchange_strong(&owner, &none, own, __ATOMIC_RELAXED,
                                               __ATOMIC_RELAXED) ||
          none == own) &&
         api->EventRecord && api->PeekAtLastError() == SUCCESS && !pthread_mutex_lock(&lock);
}

static void leave_runtime(const Api *api) {
  pthread_mutex_unlock(&lock);
  api->GetLastError();
}

void __instrumentor_pre_call(char *callee_name, int32_t num_parameters, const void *parameters,
                             int64_t *memo) {
  Call call = call_of(callee_name, num_parameters, parameters);
  if (!take_runtime(call.api))
    return;
  if (is_a(&call, "Reset"))
    forget_device(call.api);
  else
    *memo = (intptr_t)begin(&call);
  leave_runtime(call.api);
}

static bool end(Work *work) {
  if (!take_runtime(work->api))
    return false;
  const Api *api = work->api;
  bool is_recorded = api->EventRecord(work->end, work->stream) == SUCCESS;
  if (is_recorded) {
    *pending_end = work;
    pending_end = &work->next;
    pending_count++;
  }
  leave_runtime(api);
  return is_recorded;
}

void __instrumentor_post_call(char *callee_name, char *kernel_name, int64_t return_value,
                              int32_t num_parameters, const void *parameters, const int64_t *memo,
                              const struct instrumentor_site *site) {
  enum { SIZE_POSITION = 2 };
  Call call = call_of(callee_name, num_parameters, parameters);
  Work *work = (Work *)(intptr_t)*memo; // NOLINT(performance-no-int-to-ptr)
  bool has_begun = (int32_t)return_value == SUCCESS && !is_a(&call, "Reset");
  const char *name = name_of(&call, callee_name, kernel_name);
  if (has_begun) {
    instrumentor_count_as(site, operations, 1, name);
    instrumentor_count_as(
        site, bytes, has_plain_size(&call) ? (uintptr_t)pointer_at(&call, SIZE_POSITION) : 0, name);
  }
  if (work)
    work->site = site, work->name = name;
  if (has_begun && work && end(work))
    return;
  if (has_begun)
    count_untimed(site, name);
  if (work && !pthread_mutex_lock(&lock)) {
    give_back(work);
    pthread_mutex_unlock(&lock);
  }
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
