// Copies instrumented GPU code's sites and state to the host, and calls post_module with them.
// It is built once with API defined as hip and once as cuda, whose functions differ only in that.
#include "abi/device_image.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define PASTE(before, api, after) before##api##after
#define NAMED(before, api, after) PASTE(before, api, after)
#define GPU(name) NAMED(, API, name)
#define ENTRY(name) NAMED(__instrumentor_collect_, API, _##name)
#define REGISTER_VARIABLE NAMED(__, API, RegisterVar)

enum { SUCCESS = 0, DEVICE_TO_HOST = 2, MOST_DEVICES = 64 };

void REGISTER_VARIABLE(void **binary, void *host_address, const char *device_address,
                       const char *name, int is_external, size_t size, int is_constant,
                       int is_global);
int GPU(GetDeviceCount)(int *count);
int GPU(GetDevice)(int *device);
int GPU(SetDevice)(int device);
int GPU(DeviceSynchronize)(void);
int GPU(MemcpyFromSymbol)(void *to, const void *symbol, size_t size, size_t offset, int kind);

typedef void Receiver(char *module_name, char *target_triple,
                      const struct instrumentor_site *const *sites, int32_t num_sites);

typedef void Adder(const unsigned char *table, size_t table_size, const uint64_t *counters,
                   size_t count);

// Its address is also the host's name for the device's symbol.
typedef struct CodeObject {
  void **binary;
  // One of these is null.
  Receiver *receive;
  Adder *add;
  // A bit for each device whose counts have been delivered.
  uint64_t collected;
  struct CodeObject *next;
} CodeObject;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CodeObject *code_objects;
static bool has_launched, was_reset;
// A bit for each device that a kernel was launched on.
static uint64_t used_devices;

static struct device_image *copy_image(const CodeObject *object) {
  struct device_image header;
  if (GPU(MemcpyFromSymbol)(&header, object, sizeof header, 0, DEVICE_TO_HOST) != SUCCESS)
    return NULL;
  char *bytes = malloc(header.size);
  if (!bytes || GPU(MemcpyFromSymbol)(bytes, object, header.size, 0, DEVICE_TO_HOST) != SUCCESS) {
    free(bytes);
    return NULL;
  }
  const uint64_t *relocations = (const uint64_t *)(bytes + header.relocations);
  for (uint64_t i = 0; i < header.num_relocations; i++)
    *(uintptr_t *)(bytes + relocations[i]) += (uintptr_t)bytes;
  return (struct device_image *)bytes;
}

// `device` is the current one. The copy is never freed: a hook may keep a site, as it may any
// other.
static void collect_from(CodeObject *object, int device) {
  if (device >= MOST_DEVICES || object->collected >> device & 1)
    return;
  object->collected |= UINT64_C(1) << device;
  GPU(DeviceSynchronize)();
  const struct device_image *image = copy_image(object);
  if (!image && has_launched)
    fprintf(stderr, "instrumentor: warning: the counts of GPU %d could not be read\n", device);
  if (image && image->is_instrumented && object->add)
    object->add(image->table, image->table_size, image->counters, image->counter_count);
  else if (image && image->is_instrumented)
    object->receive(image->module_name, image->target_triple, image->sites, image->num_sites);
} // NOLINT(clang-analyzer-unix.Malloc)

static void collect(CodeObject *object) {
  int count, current;
  if (GPU(GetDeviceCount)(&count) != SUCCESS || count == 0 || GPU(GetDevice)(&current) != SUCCESS)
    return;
  // To touch a device, CUDA first creates a context on it, which takes seconds and much memory.
  uint64_t wanted = IS_CUDA ? used_devices | UINT64_C(1) << current % MOST_DEVICES : UINT64_MAX;
  for (int device = 0; device < count && device < MOST_DEVICES; device++)
    if (wanted >> device & 1 && GPU(SetDevice)(device) == SUCCESS)
      collect_from(object, device);
  GPU(SetDevice)(current);
}

static void collect_all(void) {
  pthread_mutex_lock(&lock);
  for (CodeObject *object = code_objects; object; object = object->next)
    collect(object);
  pthread_mutex_unlock(&lock);
}

void ENTRY(register)(void **binary, const char *name, uint64_t size, Receiver *receive,
                     Adder *add) {
  CodeObject *object = malloc(sizeof *object);
  if (!object)
    return;
  REGISTER_VARIABLE(binary, object, name, name, 0, size, 0, 0);
  pthread_mutex_lock(&lock);
  *object = (CodeObject){binary, receive, add, 0, code_objects};
  code_objects = object;
  pthread_mutex_unlock(&lock);
}

void ENTRY(unregister)(void **binary) {
  pthread_mutex_lock(&lock);
  for (CodeObject **link = &code_objects; *link;) {
    CodeObject *object = *link;
    if (object->binary == binary) {
      collect(object);
      // It is not freed, since the GPU's runtime still knows its address.
      *link = object->next;
    } else {
      link = &object->next;
    }
  }
  pthread_mutex_unlock(&lock);
}

// The GPU's runtime sets up its own end when it is first used. Ours must be set up later than
// that, to come before it.
void ENTRY(launched)(void) {
  pthread_mutex_lock(&lock);
  if (!has_launched)
    atexit(collect_all);
  has_launched = true;
  int device;
  if (IS_CUDA && GPU(GetDevice)(&device) == SUCCESS && device < MOST_DEVICES) {
    used_devices |= UINT64_C(1) << device;
    for (CodeObject *object = code_objects; object && was_reset; object = object->next)
      object->collected &= ~(UINT64_C(1) << device);
  }
  pthread_mutex_unlock(&lock);
}

// A reset clears CUDA's variables, so they are delivered first. HIP keeps its code objects loaded.
void ENTRY(resetting)(void) {
  int device;
  if (!IS_CUDA || !has_launched || GPU(GetDevice)(&device) != SUCCESS)
    return;
  pthread_mutex_lock(&lock);
  for (CodeObject *object = code_objects; object; object = object->next)
    collect_from(object, device);
  was_reset = true;
  pthread_mutex_unlock(&lock);
}
