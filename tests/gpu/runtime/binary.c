#include "binary.h"

#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

// The name of its target follows each entry.
typedef struct {
  uint64_t offset, size, name_length;
} Entry;

struct Binary {
  const char *bundle;
  Entry entries[GPU_COUNT];
  void *loaded[GPU_COUNT];
};

Binary *binary_open(const char *bundle) {
  Binary *binary = calloc(1, sizeof *binary);
  if (!binary || strncmp(bundle, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0)
    errx(1, "cannot open the bundle of code objects");
  binary->bundle = bundle;
  const char *cursor = bundle + strlen(BUNDLE_MAGIC);
  uint64_t count;
  memcpy(&count, cursor, sizeof count);
  for (cursor += sizeof count; count--;) {
    Entry *last = &binary->entries[1];
    memcpy(last, cursor, sizeof *last);
    cursor += sizeof *last + last->name_length;
    // The host's entry is empty.
    if (!binary->entries[0].size)
      binary->entries[0] = *last;
  }
  return binary;
}

// The file stays open, since the dynamic linker would take a second one of its name for the same.
static void *load(const char *bytes, size_t size) {
  int file = memfd_create("code object", MFD_CLOEXEC);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size)
    err(1, "cannot copy a code object");
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    errx(1, "%s", dlerror());
  return library;
}

void *binary_find(Binary *binary, int gpu, const char *name) {
  const Entry *entry = &binary->entries[gpu];
  if (!binary->loaded[gpu])
    binary->loaded[gpu] = load(binary->bundle + entry->offset, entry->size);
  void *address = dlsym(binary->loaded[gpu], name);
  if (!address)
    errx(1, "the code object of GPU %d has no symbol %s", gpu, name);
  return address;
}

void binary_unload(Binary *binary, int gpu) {
  binary->loaded[gpu] = NULL;
}
