// Unsigned numbers in as few bytes as they need, lowest bits first.
#ifndef ABI_LEB128_H
#define ABI_LEB128_H

#include <stdbool.h>
#include <stdint.h>

enum { LEB128_BITS = 7, LEB128_MORE = 1 << LEB128_BITS, LEB128_LONGEST = 10 };

// Returns the end of the number.
static inline unsigned char *leb128_put(unsigned char *next, uint64_t number) {
  for (; number >= LEB128_MORE; number >>= LEB128_BITS)
    *next++ = (unsigned char)(number | LEB128_MORE);
  *next++ = (unsigned char)number;
  return next;
}

// Reading past the end gives zeros.
typedef struct {
  const unsigned char *next, *end;
} Bytes;

static inline bool bytes_remain(const Bytes *bytes) {
  return bytes->next != bytes->end;
}

static inline uint64_t bytes_read_number(Bytes *bytes) {
  uint64_t number = 0;
  for (unsigned shift = 0; bytes_remain(bytes) && shift < 64; shift += LEB128_BITS) {
    unsigned byte = *bytes->next++;
    number |= (uint64_t)(byte % LEB128_MORE) << shift;
    if (byte < LEB128_MORE)
      break;
  }
  return number;
}

#endif
