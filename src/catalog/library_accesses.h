// What the C library's string and I/O functions read and write for their caller.
#ifndef CATALOG_LIBRARY_ACCESSES_H
#define CATALOG_LIBRARY_ACCESSES_H

#include <stdbool.h>
#include <stdint.h>

// How the number of bytes follows from a call. Each is cut to the rule's limit, if it has one.
typedef enum {
  EXTENT_NONE,
  // The limit itself.
  EXTENT_LIMIT,
  // A string and its terminator.
  EXTENT_STRING,
  // The same, up to the first difference from the other of the first two arguments.
  EXTENT_COMPARED,
  EXTENT_COMPARED_WITHOUT_CASE,
  // The rest are known only after the call.
  // The string that is there then, unless the result is null.
  EXTENT_NEW_STRING,
  // The result, unless that is negative; and the same plus 1.
  EXTENT_RESULT,
  EXTENT_RESULT_AND_ONE,
  // Up to the byte that the result points to. If that is null, the limit or else the string.
  EXTENT_UP_TO_RESULT,
} Extent;

// Arguments are numbered from 1, and 0 is none.
typedef struct {
  Extent extent;
  bool is_write;
  // The arguments that give the limit, and the bytes of each unit.
  uint8_t limit, factor;
  // A limit that is no argument, or 0.
  uint32_t fixed_limit;
  // It happens only if the result is at least this. 0 means always.
  uint8_t least_result;
  // It is looked at only if the result is not negative.
  bool needs_success;
} AccessRule;

static inline bool rule_has_least_result(const AccessRule *rule) {
  return rule->least_result || rule->needs_success;
}

static inline bool rule_needs_result(const AccessRule *rule) {
  return rule->extent >= EXTENT_NEW_STRING || rule_has_least_result(rule);
}

typedef struct {
  const char *name;
  // The number of fixed parameters, and the last of them if that is a constant string; else null.
  unsigned parameter_count;
  const char *last_text;
  // The size of a pointer, a long and a size_t; and that of a long double.
  unsigned word_size, long_double_size;
} LibraryCall;

// The rule's extent is EXTENT_NONE if nothing is known of that argument.
AccessRule library_access(const LibraryCall *call, unsigned argument);

#endif
