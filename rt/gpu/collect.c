// Copies what instrumented GPU code has recorded to the host, for the core or for post_module.
// It is built once with API defined as hip and once as cuda, whose functions differ only in that.
//
// To touch a device, the GPU's runtime starts itself, makes a context and loads code. So the
// collector touches only those on which this process has launched a kernel of that code object.
#include "gpu/deliver.h"

#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PASTE(before, api, after) before##api##after
#define NAMED(before, api, after) PASTE(before, api, after)
#define GPU(name) NAMED(, API, name)
#define ENTRY(name) NAMED(__instrumentor_collect_, API, _##name)
#define REGISTER_VARIABLE NAMED(__, API, RegisterVar)

enum { SUCCESS = 0, DEVICE_TO_HOST = 2, MOST_DEVICES = 64, BUCKETS = 256 };

void REGISTER_VARIABLE(void **binary, void *host_address, const char *device_address,
                       const char *name, int is_external, size_t size, int is_constant,
                       int is_global);
int GPU(GetDevice)(int *device);
int GPU(SetDevice)(int device);
int GPU(DeviceSynchronize)(void);
int GPU(MemcpyFromSymbol)(void *to, const void *symbol, size_t size, size_t offset, int kind);
// HIP launches on the stream's device, which need not be the current one.
__attribute__((weak)) int hipGetStreamDeviceId(void *stream);
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

typedef void Receiver(char *module_name, char *target_triple,
                      const struct instrumentor_site *const *sites, int32_t num_sites);

// A bit for each device.
typedef uint64_t Devices;

// Its address is also the host's name for the device's symbol.
typedef struct Image {
  struct Image *next;
  void **binary;
  // Either the first is null, or the others are.
  Receiver *receive;
  CounterAdder *add_counters;
  FindingAdder *add_finding;
  // Those that have run its code since it was last copied, and those that only may have.
  Devices changed, suspected;
  struct device_image *copies[MOST_DEVICES];
} Image;

typedef struct Kernel {
  struct Kernel *next;
  const void *key;
  void **binary;
  const char *name;
  uint64_t launches[MOST_DEVICES];
} Kernel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Image *images;
static Kernel *kernels[BUCKETS];
// A child must leave its parent's GPUs alone. 0 before the first launch.
static _Atomic pid_t launcher;
static bool will_collect;

static Kernel **bucket_of(const void *key) {
  return &kernels[(uintptr_t)key / sizeof key % BUCKETS];
}

static struct device_image *copy_from_device(const Image *image) {
  struct device_image header;
  if (GPU(MemcpyFromSymbol)(&header, image, sizeof header, 0, DEVICE_TO_HOST) != SUCCESS)
    return NULL;
  char *bytes = malloc(header.size);
  if (!bytes || GPU(MemcpyFromSymbol)(bytes, image, header.size, 0, DEVICE_TO_HOST) != SUCCESS) {
    free(bytes);
    return NULL;
  }
  const uint64_t *relocations = (const uint64_t *)(bytes + header.relocations);
  for (uint64_t i = 0; i < header.num_relocations; i++)
    *(uintptr_t *)(bytes + relocations[i]) += (uintptr_t)bytes;
  return (struct device_image *)bytes;
}

// The first counters are the kernels' launches, which only the host knows.
static void fill_in_launches(const Image *image, struct device_image *copy, int device) {
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (const Kernel *kernel = kernels[bucket]; kernel; kernel = kernel->next) {
      if (kernel->binary != image->binary || !kernel->launches[device])
        continue;
      uint64_t *counter = copy->counters;
      for (const char *name = copy->kernel_names; *name; name += strlen(name) + 1, counter++)
        if (strcmp(name, kernel->name) == 0)
          *counter = kernel->launches[device];
    }
}

// `device` is the current one.
static void collect_from(Image *image, int device) {
  Devices bit = UINT64_C(1) << device;
  struct device_image *copy = copy_from_device(image);
  if (!copy && image->changed & bit)
    fprintf(stderr, "instrumentor: warning: the counts of GPU %d could not be read\n", device);
  image->changed &= ~bit;
  image->suspected &= ~bit;
  if (!copy)
    return;
  if (image->add_counters) {
    fill_in_launches(image, copy, device);
    deliver_counters(copy, image->copies[device], image->add_counters);
    deliver_findings(copy, image->copies[device], image->add_finding);
  }
  free(image->copies[device]);
  image->copies[device] = copy;
}

static Devices pending_devices(void) {
  Devices pending = 0;
  for (const Image *image = images; image; image = image->next)
    pending |= image->changed | image->suspected;
  return pending;
}

static void *visit_devices(void *unused) {
  int current = 0;
  GPU(GetDevice)(&current);
  for (int device = 0; device < MOST_DEVICES; device++) {
    if (!(pending_devices() >> device & 1))
      continue;
    GPU(SetDevice)(device);
    GPU(DeviceSynchronize)();
    for (Image *image = images; image; image = image->next)
      if ((image->changed | image->suspected) >> device & 1)
        collect_from(image, device);
  }
  GPU(SetDevice)(current);
  return unused;
}

// At exit this thread's thread-locals are gone, and HIP's among them; a new thread has its own. But
// a library may be here because of dlclose, whose lock the new thread could wait for.
static void collect(void) {
  if (!pending_devices())
    return;
  bool is_in_executable = (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
  pthread_t thread;
  if (!IS_CUDA && is_in_executable && pthread_create(&thread, NULL, visit_devices, NULL) == 0)
    pthread_join(thread, NULL);
  else
    visit_devices(NULL);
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

// The copy is never freed: a hook may keep a site, as it may any other.
static void hand_over(Image *image, int device) {
  const struct device_image *copy = image->copies[device];
  if (copy && image->receive && copy->is_instrumented)
    image->receive(copy->module_name, copy->target_triple, copy->sites, copy->num_sites);
  image->copies[device] = NULL;
}

// HIP gives no handle for code that none of its GPUs can run.
void ENTRY(register)(void **binary, const char *name, uint64_t size, Receiver *receive,
                     CounterAdder *add_counters, FindingAdder *add_finding) {
  Image *image = binary ? malloc(sizeof *image) : NULL;
  if (!image)
    return;
  REGISTER_VARIABLE(binary, image, name, name, 0, size, 0, 0);
  pthread_mutex_lock(&lock);
  *image = (Image){images, binary, receive, add_counters, add_finding, .changed = 0};
  images = image;
  pthread_mutex_unlock(&lock);
}

void ENTRY(name_kernel)(void **binary, const void *key, const char *name) {
  Kernel *kernel = malloc(sizeof *kernel);
  if (!kernel)
    return;
  pthread_mutex_lock(&lock);
  *kernel = (Kernel){*bucket_of(key), key, binary, name, {0}};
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
  // An image is not freed, since the GPU's runtime still knows its address.
  for (Image **link = &images, *image; (image = *link);) {
    if (image->binary != binary) {
      link = &image->next;
      continue;
    }
    *link = image->next;
    for (int device = 0; device < MOST_DEVICES; device++)
      hand_over(image, device);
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

// `key` is null where the kernels are not known, as in a graph.
void ENTRY(launched)(int status, const void *key, void *stream) {
  int device = !IS_CUDA && stream && hipGetStreamDeviceId ? hipGetStreamDeviceId(stream) : -1;
  if (status != SUCCESS || (device < 0 && GPU(GetDevice)(&device) != SUCCESS) ||
      device >= MOST_DEVICES)
    return;
  pthread_mutex_lock(&lock);
  launcher = launcher ? launcher : getpid();
  // The GPU's runtime sets up its own end when it is first used. Ours is set up later, and so comes
  // before it. A launch from a later exit handler sets it up again.
  if (!will_collect)
    will_collect = atexit(ENTRY(ending)) == 0;
  Kernel *kernel = *bucket_of(key);
  while (kernel && kernel->key != key)
    kernel = kernel->next;
  if (kernel)
    kernel->launches[device]++;
  for (Image *image = images; image; image = image->next)
    if (!kernel || kernel->binary == image->binary)
      *(kernel ? &image->changed : &image->suspected) |= UINT64_C(1) << device;
  pthread_mutex_unlock(&lock);
}

// A reset clears CUDA's variables, so they are delivered first. HIP keeps its code objects loaded.
void ENTRY(resetting)(void) {
  int device;
  if (!IS_CUDA || !lock_if_launcher())
    return;
  collect();
  if (GPU(GetDevice)(&device) == SUCCESS && device < MOST_DEVICES) {
    for (Image *image = images; image; image = image->next)
      hand_over(image, device);
    for (int bucket = 0; bucket < BUCKETS; bucket++)
      for (Kernel *kernel = kernels[bucket]; kernel; kernel = kernel->next)
        kernel->launches[device] = 0;
  }
  pthread_mutex_unlock(&lock);
}
