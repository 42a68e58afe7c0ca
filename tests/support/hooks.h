// Shorthand for the runtimes in tests, which print what their hooks receive.
#ifndef TESTS_SUPPORT_HOOKS_H
#define TESTS_SUPPORT_HOOKS_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PRE(name) __instrumentor_pre_##name
#define POST(name) __instrumentor_post_##name

typedef int8_t i8;
typedef int32_t i32;
typedef int64_t i64;
typedef const struct instrumentor_site *Site;

// Programs keep their data here, so that a pointer can be printed as an offset.
extern char memory[];

static inline long offset(const void *pointer) {
  return pointer ? (long)((intptr_t)pointer - (intptr_t)memory) : -1;
}

// Prints a space, then the bytes in hexadecimal, in the order they have in memory.
static inline void print_bytes(const void *start, i64 size) {
  printf(" ");
  for (i64 i = 0; i < size; i++)
    printf("%02x", ((const unsigned char *)start)[i]);
}

// Prints " TYPE@OFFSET BYTES" for each value of a pack, without the help of runtime.h.
static inline void print_pack(const void *pack, i32 count) {
  const char *start = (const char *)pack;
  uint32_t end = 0;
  if (!pack)
    printf(" null");
  for (i32 i = 0; pack && i < count; i++) {
    uint32_t header[2];
    memcpy(header, start + end, sizeof header);
    uint32_t padding = end + 8;
    end = padding + ((header[0] + 7) / 8 * 8);
    for (; padding < end - header[0]; padding++)
      if (start[padding])
        printf(" (padding is not zero)");
    printf(" %u@%u", header[1], padding);
    print_bytes(start + padding, header[0]);
  }
}

#endif
