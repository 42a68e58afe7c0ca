// Copies what instrumented GPU code has recorded to the host, for the core or for post_module.
// It is built once for each API.
//
// To touch a device, the GPU's runtime starts itself, makes a context and loads code. So the
// collector touches only those on which this process has launched a kernel that the code object
// has.
#include "gpu/api.h"
#include "gpu/deliver.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define ENTRY_OF(rest) COLLECTOR_NAME(rest)
#define ENTRY(name) ENTRY_OF(NAMED(, API, _##name))

enum { MOST_DEVICES = 64, BUCKETS = 256 };

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

typedef void Receiver(char *module_name, char *target_triple,
                      const struct instrumentor_site *const *sites, int32_t num_sites);

// A bit for each device.
typedef uint64_t Devices;

// An image as it was last read.
typedef struct Copy {
  struct Copy *next;
  uint64_t device_address;
  struct device_image *image;
} Copy;

// A device's symbol: one image, or the head of a list of them.
typedef struct Symbol {
  struct Symbol *next;
  // Null for code that the link has registered.
  void **binary;
  // The host's handle for the head of a list, or null. A single image has this record's address for
  // a handle.
  const void *list;
  // A runtime that is no tool has only `receive`, and a tool only the two adders.
  Receiver *receive;
  CounterAdder *add_counters;
  FindingAdder *add_finding;
  // The devices that have run its code since it was last copied, and those that only may have.
  Devices changed, suspected;
  Copy *copies[MOST_DEVICES];
} Symbol;

typedef struct Kernel {
  struct Kernel *next;
  const void *key;
  void **binary;
  const char *name;
  uint64_t launches[MOST_DEVICES];
  // The devices for which its symbols have been marked since the last collection.
  Devices marked;
} Kernel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Symbol *symbols;
static Kernel *kernels[BUCKETS];
// A child must leave its parent's GPUs alone. 0 before the first launch.
static _Atomic pid_t launcher;
static bool will_collect;

static Kernel **bucket_of(const void *key) {
  return &kernels[(uintptr_t)key / sizeof key % BUCKETS];
}

static const void *handle_of(const Symbol *symbol) {
  return symbol->list ? symbol->list : symbol;
}

// An address of 0 stands for the symbol itself.
static bool read_device(const Symbol *symbol, int device, uint64_t address, void *bytes,
                        size_t size) {
  return address ? gpu_read(device, address, bytes, size)
                 : gpu_read_symbol(device, handle_of(symbol), bytes, size);
}

static struct device_image *read_image(const Symbol *symbol, int device, uint64_t address) {
  struct device_image header;
  char *bytes =
      read_device(symbol, device, address, &header, sizeof header) ? malloc(header.size) : NULL;
  if (!bytes || !read_device(symbol, device, address, bytes, header.size)) {
    free(bytes);
    return NULL;
  }
  const uint64_t *relocations = (const uint64_t *)(bytes + header.relocations);
  for (uint64_t i = 0; i < header.num_relocations; i++)
    *(uintptr_t *)(bytes + relocations[i]) += (uintptr_t)bytes;
  return (struct device_image *)bytes;
}

// The first counters are the kernels' launches, which only the host knows.
static void fill_in_launches(const Symbol *symbol, struct device_image *copy, int device) {
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (const Kernel *kernel = kernels[bucket]; kernel; kernel = kernel->next) {
      if (kernel->binary != symbol->binary || !kernel->launches[device])
        continue;
      uint64_t *counter = copy->counters;
      for (const char *name = copy->kernel_names; *name; name += strlen(name) + 1, counter++)
        if (strcmp(name, kernel->name) == 0)
          *counter = kernel->launches[device];
    }
}

// Null if there is no memory.
static Copy *copy_for(Symbol *symbol, int device, uint64_t address) {
  Copy **link = &symbol->copies[device];
  while (*link && (*link)->device_address != address)
    link = &(*link)->next;
  if (!*link && (*link = calloc(1, sizeof **link)))
    (*link)->device_address = address;
  return *link;
}

// Null if it cannot be read.
static const struct device_image *collect_image(Symbol *symbol, int device, uint64_t address) {
  Copy *copy = copy_for(symbol, device, address);
  struct device_image *image = copy ? read_image(symbol, device, address) : NULL;
  if (!image)
    return NULL;
  if (symbol->add_counters) {
    fill_in_launches(symbol, image, device);
    deliver_counters(image, copy->image, symbol->add_counters);
    deliver_findings(image, copy->image, symbol->add_finding);
  }
  free(copy->image);
  return copy->image = image;
}

static bool collect_list(Symbol *symbol, int device) {
  uint64_t address;
  if (!read_device(symbol, device, 0, &address, sizeof address))
    return false;
  for (const struct device_image *image; address; address = image->next)
    if (!(image = collect_image(symbol, device, address)))
      return false;
  return true;
}

// `device` is the current one.
static void collect_from(Symbol *symbol, int device) {
  Devices bit = UINT64_C(1) << device;
  bool is_read =
      !symbol->list ? collect_image(symbol, device, 0) != NULL : collect_list(symbol, device);
  if (!is_read && symbol->changed & bit)
    fprintf(stderr, "instrumentor: warning: the counts of GPU %d could not be read\n", device);
  symbol->changed &= ~bit;
  symbol->suspected &= ~bit;
}

static Devices pending_devices(void) {
  Devices pending = 0;
  for (const Symbol *symbol = symbols; symbol; symbol = symbol->next)
    pending |= symbol->changed | symbol->suspected;
  return pending;
}

static void *visit_devices(void *unused) {
  for (int device = 0; device < MOST_DEVICES; device++) {
    if (!(pending_devices() >> device & 1))
      continue;
    gpu_choose(device);
    gpu_finish();
    for (Symbol *symbol = symbols; symbol; symbol = symbol->next)
      if ((symbol->changed | symbol->suspected) >> device & 1)
        collect_from(symbol, device);
  }
  return unused;
}

// At exit this thread's thread-locals are gone, and HIP's among them; a new thread has its own.
// That also spares us putting back the current device, on which CUDA would then make a context. But
// a library may be here because of dlclose, whose lock the new thread could wait for.
static void collect(void) {
  if (!pending_devices())
    return;
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (Kernel *kernel = kernels[bucket]; kernel; kernel = kernel->next)
      kernel->marked = 0;
  bool is_in_executable = (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
  pthread_t thread;
  if (!IS_OPENMP && is_in_executable && pthread_create(&thread, NULL, visit_devices, NULL) == 0) {
    pthread_join(thread, NULL);
    return;
  }
  int current = gpu_current();
  visit_devices(NULL);
  gpu_choose(current);
}

static bool lock_if_launcher(void) {
  return launcher == getpid() && pthread_mutex_lock(&lock) == 0;
}

// Before an exec too.
void ENTRY(ending)(void) {
  if (!lock_if_launcher())
    return;
  collect();
  will_collect = false;
  pthread_mutex_unlock(&lock);
}

// The image is never freed: a hook may keep a site, as it may any other.
static void hand_over(Symbol *symbol, int device) {
  for (Copy *copy; (copy = symbol->copies[device]); free(copy)) {
    const struct device_image *image = copy->image;
    if (image && symbol->receive && image->is_instrumented)
      symbol->receive(image->module_name, image->target_triple, image->sites, image->num_sites);
    symbol->copies[device] = copy->next;
  }
}

static void add_symbol(Symbol model, const char *name, size_t size) {
  Symbol *symbol = malloc(sizeof *symbol);
  if (!symbol)
    return;
  *symbol = model;
  if (model.binary)
    gpu_register(model.binary, handle_of(symbol), name, size);
  pthread_mutex_lock(&lock);
  symbol->next = symbols;
  symbols = symbol;
  pthread_mutex_unlock(&lock);
}

// HIP gives no handle for code that none of its GPUs can run.
void ENTRY(register)(void **binary, const char *name, uint64_t size, Receiver *receive,
                     CounterAdder *add_counters, FindingAdder *add_finding) {
  if (binary)
    add_symbol((Symbol){NULL, binary, NULL, receive, add_counters, add_finding, .changed = 0}, name,
               size);
}

void ENTRY(name_kernel)(void **binary, const void *key, const char *name) {
  Kernel *kernel = malloc(sizeof *kernel);
  if (!kernel)
    return;
  pthread_mutex_lock(&lock);
  *kernel = (Kernel){*bucket_of(key), key, binary, name, .marked = 0};
  *bucket_of(key) = kernel;
  pthread_mutex_unlock(&lock);
}

static void forget(void **binary) {
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (Kernel **link = &kernels[bucket], *kernel; (kernel = *link);) {
      if (kernel->binary != binary) {
        link = &kernel->next;
        continue;
      }
      *link = kernel->next;
      free(kernel);
    }
  // A symbol is not freed, since the GPU's runtime still knows its address.
  for (Symbol **link = &symbols, *symbol; (symbol = *link);) {
    if (symbol->binary != binary) {
      link = &symbol->next;
      continue;
    }
    *link = symbol->next;
    for (int device = 0; device < MOST_DEVICES; device++)
      hand_over(symbol, device);
  }
}

void ENTRY(unregister)(void **binary) {
  if (launcher && launcher != getpid())
    return;
  pthread_mutex_lock(&lock);
  collect();
  forget(binary);
  pthread_mutex_unlock(&lock);
}

static void unregister_linked_code(void) {
  ENTRY(unregister)(NULL);
}

// Each file that has kernels calls this, from a constructor.
void ENTRY(register_list)(void **binary, const char *name, const void *handle, Receiver *receive,
                          CounterAdder *add_counters, FindingAdder *add_finding) {
  for (const Symbol *symbol = symbols; symbol; symbol = symbol->next)
    if (symbol->list == handle)
      return;
  add_symbol((Symbol){NULL, binary, handle, receive, add_counters, add_finding, .changed = 0}, name,
             sizeof(uint64_t));
  if (!binary)
    atexit(unregister_linked_code);
}

// Those of the kernel's code object, or all if it is null.
static void mark_symbols(const Kernel *kernel, int device, bool is_sure) {
  for (Symbol *symbol = symbols; symbol; symbol = symbol->next)
    if (!kernel || kernel->binary == symbol->binary)
      *(is_sure ? &symbol->changed : &symbol->suspected) |= UINT64_C(1) << device;
}

// `key` is null where the kernels are not known, as in a graph.
void ENTRY(launched)(int status, const void *key, Place place) {
  int device = status == SUCCESS ? gpu_of(place) : -1;
  if (device < 0 || device >= MOST_DEVICES)
    return;
  pthread_mutex_lock(&lock);
  launcher = launcher ? launcher : getpid();
  // The GPU's runtime sets up its own end when it is first used. Ours is set up later, and so comes
  // before it. A launch from a later exit handler sets it up again.
  if (!will_collect)
    will_collect = atexit(ENTRY(ending)) == 0;
  // Each source that uses a template's kernel registers it, and the GPU's runtime runs the first.
  Kernel *first = NULL;
  for (Kernel *kernel = *bucket_of(key); kernel; kernel = kernel->next)
    if (kernel->key == key) {
      first = kernel;
      if (!(kernel->marked >> device & 1))
        mark_symbols(kernel, device, false);
      kernel->marked |= UINT64_C(1) << device;
    }
  if (first)
    first->launches[device]++;
  mark_symbols(first, device, first != NULL);
  pthread_mutex_unlock(&lock);
}

// A reset clears CUDA's variables, so they are delivered first. HIP keeps its code objects loaded.
void ENTRY(resetting)(void) {
  if (!IS_CUDA || !lock_if_launcher())
    return;
  collect();
  int device = gpu_current();
  if (device >= 0 && device < MOST_DEVICES) {
    for (Symbol *symbol = symbols; symbol; symbol = symbol->next)
      hand_over(symbol, device);
    for (int bucket = 0; bucket < BUCKETS; bucket++)
      for (Kernel *kernel = kernels[bucket]; kernel; kernel = kernel->next)
        kernel->launches[device] = 0;
  }
  pthread_mutex_unlock(&lock);
}
