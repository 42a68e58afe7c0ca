// JSON string escapes. This needs no libc, so the shipped runtimes share it.
#ifndef ABI_JSON_ESCAPE_H
#define ABI_JSON_ESCAPE_H

#include <stddef.h>

enum { JSON_ESCAPE_SIZE = 6 };

// The length of the well-formed UTF-8 sequence at `bytes`, or 0.
static inline size_t utf8_sequence_length(const unsigned char *bytes) {
  static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (bytes[0] < 0x80)
    return 1;
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
    return 0;
  size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
  unsigned code = bytes[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  int is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// Writes the character at `*cursor` as it stands in a JSON string, steps over it, and returns the
// number of bytes written. Invalid UTF-8 becomes U+FFFD.
static inline size_t json_escape_next(const char **cursor, char out[JSON_ESCAPE_SIZE]) {
  const unsigned char *bytes = (const unsigned char *)*cursor;
  size_t length = utf8_sequence_length(bytes), written = 0;
  *cursor += length ? length : 1;
  if (length == 0 || bytes[0] < 0x20) {
    unsigned code = length ? bytes[0] : 0xfffd;
    out[written++] = '\\';
    out[written++] = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
      out[written++] = "0123456789abcdef"[code >> shift & 0xf];
    return written;
  }
  if (bytes[0] == '"' || bytes[0] == '\\')
    out[written++] = '\\';
  for (size_t i = 0; i < length; i++)
    out[written++] = (char)bytes[i];
  return written;
}

// Undoes json_escape_next for the bytes up to `end`, and writes no more than it reads.
static inline void json_unescape(const unsigned char *next, const unsigned char *end, char *out) {
  while (next != end) {
    if (*next != '\\' || end - next < 2) {
      *out++ = (char)*next++;
    } else if (next[1] != 'u' || end - next < JSON_ESCAPE_SIZE) {
      *out++ = (char)next[1];
      next += 2;
    } else {
      // It is a control character, or else U+FFFD.
      unsigned digit = next[5] - (next[5] >= 'a' ? 'a' - 10 : '0');
      if (next[2] == '0')
        *out++ = (char)((next[4] - '0') * 16 + digit);
      else
        out = (char *)__builtin_memcpy(out, "\xef\xbf\xbd", 3) + 3;
      next += JSON_ESCAPE_SIZE;
    }
  }
}

#endif
