// 64-bit FNV-1a, which the program and the runtime must compute alike.
#ifndef ABI_HASH_H
#define ABI_HASH_H

#include <stddef.h>
#include <stdint.h>

// Start from this. A result can seed the next call.
// 2^64 over the golden ratio. Multiplying by it spreads keys over the top bits.
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define HASH_SEED UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
  for (size_t i = 0; i < length; i++)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}

// The terminator counts, so that two strings in a row cannot be taken for two others.
static inline uint64_t hash_string(uint64_t hash, const char *string) {
  do
    hash = hash_bytes(hash, string, 1);
  while (*string++);
  return hash;
}

// Quicker than hash_number, and with other results.
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0xd6e8feb86659fd93);
  return (hash ^ hash >> 32) * GOLDEN_RATIO + 1;
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
  return hash_bytes(hash, &number, sizeof number);
}

#endif
