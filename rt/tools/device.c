// The time that a GPU takes for each kernel and copy, from the events of HIP or CUDA.
//
// An event goes into the stream before the work, and one after it. They are read at a later launch,
// once they have passed, so the program never waits for them.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(device, operations, timed, device_ns, bytes);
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
#define WORK "(Ext)?(Module)?Launch(Cooperative)?Kernel(ExC)?|GraphLaunch|ConfigureCall|LaunchByPtr" \
  "|Mem(cpy|set|Prefetch)\\w*|DeviceReset"
#define CALLS "callee_name.matches(\"^((hip|cuda)(" WORK ")(_spt|_ptsz|_ptds)?|__tgt_target_kernel)$\")"
// clang-format on

INSTRUMENTOR_FILTER(pre_call, CALLS);
INSTRUMENTOR_FILTER(post_call, CALLS);
INSTRUMENTOR_SPANS();
INSTRUMENTOR_NUMBER_SETTING(most_spans, 20000);

enum { SUCCESS = 0, NOT_READY = 600, MOST_DEVICES = 64, ALL_DEVICES = -1, MOST_PENDING = 1 << 14 };

// ---- The GPU's runtime

typedef void *Event, *Stream;

// clang-format off
#define FUNCTIONS(ROW, api)                                                                        \
  ROW(api, PeekAtLastError, void) ROW(api, GetLastError, void) ROW(api, GetDevice, int *)          \
  ROW(api, StreamIsCapturing, Stream, int *) ROW(api, FuncGetAttributes, void *, const void *)     \
  ROW(api, EventCreate, Event *) ROW(api, EventRecord, Event, Stream) ROW(api, EventQuery, Event)  \
  ROW(api, EventElapsedTime, float *, Event, Event) ROW(api, ThreadExchangeStreamCaptureMode, int *)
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

// While a stream is captured, to ask about any event would spoil that, unless the thread's mode is
// this.
enum { RELAXED_CAPTURE = 2 };

// Returns the mode from before.
static int exchange_capture_mode(const Api *api, int mode) {
  if (api->ThreadExchangeStreamCaptureMode)
    api->ThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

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
  // Work that has been timed, whose events can be used again.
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

static void explain_untimed(void) {
  instrumentor_caution(
      "Some operations are not timed. Each was being captured, came while an error or 16384 "
      "others were pending, was for another device than the current one or for an unknown stream, "
      "or had not ended at exit");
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

// Events give only the time between two of them. Work cannot begin before it is asked for, which
// sets the clock.
static void count_time(Work *work) {
  Device *device = &devices[work->device];
  float milliseconds, since_anchor;
  if (work->api->EventElapsedTime(&milliseconds, work->start, work->end) != SUCCESS) {
    explain_untimed();
    return;
  }
  uint64_t duration_ns = milliseconds > 0 ? (uint64_t)(milliseconds * 1e6 + 0.5) : 0, start_ns = 0;
  instrumentor_count_as(work->site, timed, 1, work->name);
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

static Work *take_pending(Work **link) {
  Work *work = *link;
  pending_count--;
  if (!(*link = work->next))
    pending_end = link;
  return work;
}

// Each stream has its own pace, but to ask about all work at each launch would be slow.
static void read_passed_events(bool asks_about_all) {
  for (Work **link = &pending; *link;)
    if ((*link)->api->EventQuery((*link)->end) != NOT_READY)
      count_time(take_pending(link));
    else if (asks_about_all)
      link = &(*link)->next;
    else
      break;
}

// The event after a copy may lag a little, though the program has waited for that copy.
static void read_last_events(int device) {
  enum { ATTEMPTS = 100, PAUSE_NS = 1000000 };
  for (int i = 0; read_passed_events(true), pending && i < ATTEMPTS; i++)
    instrumentor_sleep(PAUSE_NS);
  for (Work **link = &pending; *link;)
    if (device == ALL_DEVICES || device == (*link)->device) {
      explain_untimed();
      take_pending(link);
    } else {
      link = &(*link)->next;
    }
}

static void *read_at_exit(void *unused) {
  read_last_events(ALL_DEVICES);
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
      !pthread_create(&thread, NULL, read_at_exit, NULL))
    pthread_join(thread, NULL);
  else
    read_at_exit(NULL);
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

// Parameters are counted from 1, or back from -1 where a dim3 before them may be passed as two.
enum { NONE, IN_EARLIER_CALL = INT8_MAX - 1, IN_CONFIGURATION };

typedef struct {
  const char *start;
  int8_t stream, kernel, size, direction, row_count;
} Form;

// A call has the first form that its name starts with. A copy that takes a stream has it last.
static const Form forms[] = {
    {"LaunchKernelExC", IN_CONFIGURATION, 2, NONE, NONE, NONE},
    {"LaunchByPtr", IN_EARLIER_CALL, 1, NONE, NONE, NONE},
    {"ConfigureCall", -1, NONE, NONE, NONE, NONE},
    {"Launch", -1, 1, NONE, NONE, NONE},
    {"ExtLaunch", -4, 1, NONE, NONE, NONE},
    {"ModuleLaunchCooperative", -2, NONE, NONE, NONE, NONE},
    {"ModuleLaunch", -3, NONE, NONE, NONE, NONE},
    {"ExtModuleLaunch", -6, NONE, NONE, NONE, NONE},
    {"GraphLaunch", -1, NONE, NONE, NONE, NONE},
    {"MemcpyHtoD", NONE, NONE, 3, NONE, NONE},
    {"MemcpyDtoD", NONE, NONE, 3, NONE, NONE},
    {"MemcpyDtoH", NONE, NONE, 3, NONE, NONE},
    {"MemcpyToSymbol", NONE, NONE, 3, NONE, NONE},
    {"MemcpyFromSymbol", NONE, NONE, 3, NONE, NONE},
    {"MemcpyAsync", NONE, NONE, 3, 4, NONE},
    {"MemcpyWithStream", NONE, NONE, 3, 4, NONE},
    {"Memcpy_", NONE, NONE, 3, 4, NONE},
    {"MemcpyPeer", NONE, NONE, 5, NONE, NONE},
    {"Memcpy2DAsync", NONE, NONE, 5, 7, 6},
    {"Memcpy2D_", NONE, NONE, 5, 7, 6},
    {"Memset2D", NONE, NONE, 4, NONE, 5},
    {"MemsetD8", NONE, NONE, 3, NONE, NONE},
    {"MemsetAsync", NONE, NONE, 3, NONE, NONE},
    {"Memset_", NONE, NONE, 3, NONE, NONE},
    {"", NONE, NONE, NONE, NONE, NONE},
};

typedef struct {
  // Without its "hip" or "cuda".
  const char *name;
  const Api *api;
  const Form *form;
  const void *parameters;
  int32_t count;
} Call;

// An underscore stands for the end of the name too.
static bool has_form(const char *name, const Form *form) {
  size_t length = strcspn(form->start, "_");
  return !strncmp(name, form->start, length) &&
         (!form->start[length] || !name[length] || name[length] == '_');
}

static Call call_of(const char *callee_name, int32_t count, const void *parameters) {
  bool is_of_hip = *callee_name == 'h';
  Call call = {callee_name + strlen(is_of_hip ? "hip" : "cuda"), is_of_hip ? &hip : &cuda, forms,
               parameters, count};
  while (!has_form(call.name, call.form))
    call.form++;
  return call;
}

static bool is_reset(const Call *call) {
  return !strcmp(call->name, "DeviceReset");
}

static bool is_configuration(const Call *call) {
  return !strcmp(call->name, "ConfigureCall");
}

// A launch's arguments are worked out after its configuration, and may launch too.
enum { MOST_CONFIGURED = 8 };
static _Thread_local Stream configured_streams[MOST_CONFIGURED];
static _Thread_local unsigned configured_count;

// Null for NONE.
static const void *parameter_at(const Call *call, int32_t position) {
  return position
             ? getValuePackEntry(call->parameters, (uint32_t)call->count,
                                 (uint32_t)(position < 0 ? call->count + position : position - 1),
                                 NULL)
             : NULL;
}

static void *pointer_at(const Call *call, int32_t position) {
  void *const *entry = (void *const *)parameter_at(call, position);
  return entry ? *entry : NULL;
}

static Stream stream_of(const Call *call) {
  // In a launch's configuration it follows the grid, the block and the shared memory.
  enum { STREAM_IN_CONFIGURATION = 4, STREAM_OF_THREAD = 2 };
  if (call->form->stream == IN_EARLIER_CALL)
    return configured_streams[(configured_count - 1) % MOST_CONFIGURED];
  bool is_last = strstr(call->name, "Async") || strstr(call->name, "WithStream"),
       defaults_to_threads = strstr(call->name, "_spt") || strstr(call->name, "_pt");
  const Stream *configuration =
      call->form->stream == IN_CONFIGURATION ? (Stream *)pointer_at(call, 1) : NULL;
  Stream stream = configuration ? configuration[STREAM_IN_CONFIGURATION]
                                : pointer_at(call, is_last ? -1 : call->form->stream);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return !stream && defaults_to_threads ? (Stream)STREAM_OF_THREAD : stream;
}

static uint64_t size_of(const Call *call) {
  uint64_t size = (uintptr_t)pointer_at(call, call->form->size);
  return call->form->row_count ? size * (uintptr_t)pointer_at(call, call->form->row_count) : size;
}

static const char *name_of(const Call *call, const char *callee_name, const char *kernel_name) {
  static const char *const copies[] = {"(copy within the host)", "(copy to the device)",
                                       "(copy from the device)", "(copy within the device)"};
  const uint32_t *direction = parameter_at(call, call->form->direction);
  return kernel_name                                                ? kernel_name
         : direction && *direction < sizeof copies / sizeof *copies ? copies[*direction]
                                                                    : callee_name;
}

// The first launch would else have the time that it takes to load the code.
static void load_kernel(const Call *call, int device) {
  static struct instrumentor_map loaded;
  const void *kernel = pointer_at(call, call->form->kernel);
  uint64_t attributes[64];
  if (kernel &&
      !instrumentor_map_put(&loaded, (uintptr_t)kernel * MOST_DEVICES + (uint64_t)device, true))
    call->api->FuncGetAttributes(attributes, kernel);
}

// Null if it cannot be timed. It needs the lock.
static Work *begin(const Call *call) {
  // A source that is not instrumented has named the stream.
  if (call->form->stream == IN_EARLIER_CALL && !configured_count)
    return NULL;
  Stream stream = stream_of(call);
  int device, is_capturing = false;
  if (call->api->GetDevice(&device) != SUCCESS || device >= MOST_DEVICES ||
      call->api->StreamIsCapturing(stream, &is_capturing) != SUCCESS || is_capturing)
    return NULL;
  read_passed_events(pending_count >= MOST_PENDING);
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
  if (api->GetDevice(&device) != SUCCESS || device >= MOST_DEVICES)
    return;
  read_last_events(device);
  devices[device].spare = devices[device].anchor = NULL;
}

static bool is_owner(void) {
  pid_t known = 0, own = getpid();
  return __c11_atomic_compare_exchange_strong(&owner, &known, own, __ATOMIC_RELAXED,
                                              __ATOMIC_RELAXED) ||
         known == own;
}

// Under the lock.
static int programs_capture_mode;

// Our calls would replace an error that the program has yet to ask for, and must leave none.
static bool take_runtime(const Api *api) {
  if (!is_owner() || !api->EventRecord || api->PeekAtLastError() != SUCCESS)
    return false;
  pthread_mutex_lock(&lock);
  programs_capture_mode = exchange_capture_mode(api, RELAXED_CAPTURE);
  return true;
}

static void leave_runtime(const Api *api) {
  exchange_capture_mode(api, programs_capture_mode);
  pthread_mutex_unlock(&lock);
  api->GetLastError();
}

static bool end(Work *work, const struct instrumentor_site *site, const char *name) {
  const Api *api = work->api;
  if (!take_runtime(api))
    return false;
  bool is_recorded = api->EventRecord(work->end, work->stream) == SUCCESS;
  if (is_recorded) {
    work->site = site, work->name = name;
    *pending_end = work;
    pending_end = &work->next;
    pending_count++;
  }
  leave_runtime(api);
  return is_recorded;
}

// OpenMP has no events, but its call returns when the region has ended.
static bool is_of_openmp(const char *callee_name) {
  return *callee_name == '_';
}

static void count_region(const struct instrumentor_site *site, const char *name,
                         uint64_t start_ns) {
  instrumentor_count_as(site, operations, 1, name);
  instrumentor_count_as(site, timed, 1, name);
  instrumentor_count_as(site, device_ns, instrumentor_nanoseconds() - start_ns, name);
  instrumentor_caution(
      "A target region's time is the host's wait for it, with the transfers of its maps");
}

void __instrumentor_pre_call(char *callee_name, int32_t num_parameters, const void *parameters,
                             int64_t *memo) {
  if (is_of_openmp(callee_name)) {
    *memo = (int64_t)instrumentor_nanoseconds();
    return;
  }
  Call call = call_of(callee_name, num_parameters, parameters);
  if (is_configuration(&call) || !take_runtime(call.api))
    return;
  if (is_reset(&call))
    forget_device(call.api);
  else
    *memo = (intptr_t)begin(&call);
  leave_runtime(call.api);
}

void __instrumentor_post_call(char *callee_name, char *kernel_name, int64_t return_value,
                              int32_t num_parameters, const void *parameters, const int64_t *memo,
                              const struct instrumentor_site *site) {
  bool has_succeeded = (int32_t)return_value == SUCCESS;
  if (is_of_openmp(callee_name)) {
    if (has_succeeded)
      count_region(site, kernel_name ? kernel_name : callee_name, (uint64_t)*memo);
    return;
  }
  Call call = call_of(callee_name, num_parameters, parameters);
  Work *work = (Work *)(intptr_t)*memo; // NOLINT(performance-no-int-to-ptr)
  configured_count -= configured_count && call.form->stream == IN_EARLIER_CALL;
  if (has_succeeded && is_configuration(&call)) {
    configured_streams[configured_count++ % MOST_CONFIGURED] = stream_of(&call);
  } else if (has_succeeded && !is_reset(&call)) {
    const char *name = name_of(&call, callee_name, kernel_name);
    instrumentor_count_as(site, operations, 1, name);
    instrumentor_count_as(site, bytes, size_of(&call), name);
    if (work && end(work, site, name))
      return;
    explain_untimed();
  }
  if (work && !pthread_mutex_lock(&lock)) {
    give_back(work);
    pthread_mutex_unlock(&lock);
  }
}

INSTRUMENTOR_ON_PROCESS_START {
  instrumentor_caution("It has only the launches and copies of sources that were built with it");
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
