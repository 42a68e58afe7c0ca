#include "core/memory.h"

#include "support/json_escape.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KEPT_SIZE = 64 << 20, SMALLEST_BUFFER = 1 << 12 };

static char *_Atomic kept;
static atomic_size_t kept_length;

void *memory_map(size_t size) {
  void *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

void memory_unmap(void *pages, size_t size) {
  if (pages)
    munmap(pages, size);
}

void memory_clear(void *pages, size_t size) {
  if (madvise(pages, size, MADV_DONTNEED) != 0)
    memset(pages, 0, size);
}

void *memory_keep(size_t size) {
  if (!kept) {
    char *fresh = memory_map(KEPT_SIZE), *none = NULL;
    if (!atomic_compare_exchange_strong(&kept, &none, fresh))
      memory_unmap(fresh, KEPT_SIZE);
  }
  size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
  size_t offset = atomic_fetch_add(&kept_length, size);
  return kept && offset + size <= KEPT_SIZE ? kept + offset : NULL;
}

const char *memory_keep_string(const char *string) {
  size_t size = strlen(string) + 1;
  char *copy = memory_keep(size);
  return copy ? memcpy(copy, string, size) : "";
}

const char *memory_keep_absolute_path(const char *path) {
  char folder[PATH_MAX];
  if (path[0] == '/' || !getcwd(folder, sizeof folder))
    return memory_keep_string(path);
  Buffer joined = {0};
  buffer_append(&joined, folder);
  if (strcmp(path, ".") != 0) {
    buffer_append(&joined, "/");
    buffer_append(&joined, path);
  }
  const char *copy = memory_keep_string(joined.has_failed ? path : joined.data);
  buffer_finish(&joined);
  return copy;
}

__attribute__((noinline)) static bool grow(Buffer *buffer, size_t extra) {
  size_t capacity = 2 * (buffer->length + extra) + SMALLEST_BUFFER;
  void *data = buffer->data ? mremap(buffer->data, buffer->capacity, capacity, MREMAP_MAYMOVE)
                            : memory_map(capacity);
  if (!data || data == MAP_FAILED) {
    buffer->has_failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

// Every module of the program gets a copy of this code, so it is kept from being inlined.
__attribute__((noinline)) void buffer_append_bytes(Buffer *buffer, const char *bytes,
                                                   size_t length) {
  if (buffer->length + length >= buffer->capacity && !grow(buffer, length))
    return;
  memcpy(buffer->data + buffer->length, bytes, length);
  buffer->length += length;
  buffer->data[buffer->length] = '\0';
}

void buffer_append(Buffer *buffer, const char *string) {
  buffer_append_bytes(buffer, string, strlen(string));
}

void buffer_append_number(Buffer *buffer, uint64_t number) {
  char digits[20], *first = digits + sizeof digits;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  buffer_append_bytes(buffer, first, (size_t)(digits + sizeof digits - first));
}

static bool is_plain_in_json(char letter) {
  return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
}

void buffer_append_json(Buffer *buffer, const char *string) {
  buffer_append(buffer, "\"");
  while (*string) {
    const char *start = string;
    while (is_plain_in_json(*string))
      string++;
    buffer_append_bytes(buffer, start, (size_t)(string - start));
    char escape[JSON_ESCAPE_SIZE];
    if (*string)
      buffer_append_bytes(buffer, escape, json_escape_next(&string, escape));
  }
  buffer_append(buffer, "\"");
}

bool buffer_append_file(Buffer *buffer, const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return false;
  char chunk[1024];
  ssize_t size;
  do {
    size = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk));
    buffer_append_bytes(buffer, chunk, size > 0 ? (size_t)size : 0);
  } while (size > 0);
  int error = errno;
  close(descriptor);
  errno = error;
  return size == 0 && !buffer->has_failed;
}

void buffer_finish(Buffer *buffer) {
  memory_unmap(buffer->data, buffer->capacity);
  *buffer = (Buffer){0};
}
