#include "core/memory.h"

#include "abi/json_escape.h"
#include "core/system.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHUNK_SIZE = 64 << 10, MOST_KEPT = 256 << 20, SMALLEST_BUFFER = 1 << 12 };

typedef struct {
  atomic_size_t used;
  char bytes[CHUNK_SIZE - sizeof(atomic_size_t)];
} Chunk;

// The settings fit the first chunk, so they never depend on the system having memory to spare.
static Chunk first_chunk;
static Chunk *_Atomic current_chunk = &first_chunk;
static atomic_size_t kept_size;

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
  size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
  if (atomic_fetch_add(&kept_size, size) > MOST_KEPT)
    return NULL;
  if (size > CHUNK_SIZE / 2)
    return memory_map(size);
  for (Chunk *chunk = current_chunk;; chunk = current_chunk) {
    size_t offset = atomic_fetch_add(&chunk->used, size);
    if (offset + size <= sizeof chunk->bytes)
      return chunk->bytes + offset;
    Chunk *fresh = memory_map(sizeof *fresh);
    if (!fresh)
      return NULL;
    if (!atomic_compare_exchange_strong(&current_chunk, &chunk, fresh))
      memory_unmap(fresh, sizeof *fresh);
  }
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

static bool make_room(Buffer *buffer, size_t extra) {
  return buffer->length + extra < buffer->capacity || grow(buffer, extra);
}

// Every module of the program gets a copy of this code, so it is kept from being inlined.
__attribute__((noinline)) void buffer_append_bytes(Buffer *buffer, const char *bytes,
                                                   size_t length) {
  if (!make_room(buffer, length))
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

bool buffer_append_file_start(Buffer *buffer, const char *path, size_t limit) {
  int descriptor = system_open(path, O_RDONLY);
  if (descriptor < 0)
    return false;
  ssize_t size = 1;
  while (size > 0 && make_room(buffer, 1)) {
    size_t room = buffer->capacity - buffer->length - 1;
    size = TEMP_FAILURE_RETRY(
        system_read(descriptor, buffer->data + buffer->length, room < limit ? room : limit));
    buffer->length += size > 0 ? (size_t)size : 0;
    buffer->data[buffer->length] = '\0';
    limit -= size > 0 ? (size_t)size : 0;
  }
  int error = errno;
  system_close(descriptor);
  errno = error;
  return size == 0 && !buffer->has_failed;
}

bool buffer_append_file(Buffer *buffer, const char *path) {
  return buffer_append_file_start(buffer, path, SIZE_MAX);
}

void buffer_finish(Buffer *buffer) {
  memory_unmap(buffer->data, buffer->capacity);
  *buffer = (Buffer){0};
}
