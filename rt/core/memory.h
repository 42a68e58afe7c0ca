// Memory straight from the kernel. The program's malloc may be instrumented, or interrupted.
#ifndef RT_CORE_MEMORY_H
#define RT_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Zeroed pages, which cost nothing until they are touched. Null on failure.
void *memory_map(size_t size);
void memory_unmap(void *pages, size_t size);
// Zeroes what memory_map returned, and gives the pages back.
void memory_clear(void *pages, size_t size);

// Small zeroed blocks that last until the process ends. Safe in any thread; null when used up.
void *memory_keep(size_t size);
// These give "" when memory is used up.
const char *memory_keep_string(const char *string);
const char *memory_keep_absolute_path(const char *path);

// Text that grows. A zeroed buffer is empty. If it cannot grow, it stops and says so.
typedef struct {
  char *data;
  size_t length, capacity;
  bool has_failed;
} Buffer;

void buffer_append_bytes(Buffer *buffer, const char *bytes, size_t length);
void buffer_append(Buffer *buffer, const char *string);
void buffer_append_number(Buffer *buffer, uint64_t number);
void buffer_append_json(Buffer *buffer, const char *string);
bool buffer_append_file(Buffer *buffer, const char *path);
bool buffer_append_file_start(Buffer *buffer, const char *path, size_t limit);
void buffer_finish(Buffer *buffer);

#endif
