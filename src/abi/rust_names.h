// Rust's older mangling is C++'s, with a hash as the last part and escapes for punctuation. So a
// C++ demangler leaves work to do. This needs no C library, since the core prints names too.
#ifndef ABI_RUST_NAMES_H
#define ABI_RUST_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum { RUST_HASH_LENGTH = sizeof "::h0123456789abcdef" - 1 };

static inline int rust_hex_digit(char letter) {
  if (letter >= '0' && letter <= '9')
    return letter - '0';
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

// The length of `start` if the text begins with it, or else 0.
static inline size_t rust_match(const char *text, const char *start) {
  size_t length = 0;
  while (start[length] && text[length] == start[length])
    length++;
  return start[length] ? 0 : length;
}

static inline bool rust_hash_is_at(const char *text) {
  size_t length = rust_match(text, "::h");
  while (length && rust_hex_digit(text[length]) >= 0)
    length++;
  return length == RUST_HASH_LENGTH;
}

// Writes what the character or escape at `from` means, and returns its length.
static inline size_t rust_unescape_next(const char *from, char *to) {
  static const struct {
    char escape[5], meaning;
  } escapes[] = {{"$LT$", '<'}, {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'},
                 {"$RF$", '&'}, {"$BP$", '*'}, {"$SP$", '@'}, {"$C$", ','}};
  for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
    size_t length = rust_match(from, escapes[i].escape);
    if (length) {
      *to = escapes[i].meaning;
      return length;
    }
  }
  if (rust_match(from, "$u") && from[2] >= '2' && from[2] <= '7' && rust_hex_digit(from[3]) >= 0 &&
      from[4] == '$') {
    *to = (char)(rust_hex_digit(from[2]) * 16 + rust_hex_digit(from[3]));
    return sizeof "$u20$" - 1;
  }
  *to = *from;
  return 1;
}

// Finishes a name that has been demangled as C++. Any but Rust's stays as it is.
static inline void rust_unescape(char *name) {
  size_t length = __builtin_strlen(name);
  if (length < RUST_HASH_LENGTH || !rust_hash_is_at(name + length - RUST_HASH_LENGTH))
    return;
  char *to = name;
  for (const char *from = name; *from; to++) {
    // A part that would start with an escape gets an underscore.
    from += rust_match(from, "_$") && (to == name || to[-1] == ':');
    if (rust_match(from, "..")) {
      *to++ = ':';
      *to = ':';
      from += 2;
    } else {
      from += rust_unescape_next(from, to);
    }
  }
  *to = '\0';
}

#endif
