// Streams indented JSON into a Text. A key is null inside arrays and at the root.
#ifndef SUPPORT_JSON_WRITER_H
#define SUPPORT_JSON_WRITER_H

#include "support/text.h"

// Start with `out` set, and `flat_depth` if the containers that deep should take one line each.
typedef struct {
  Text *out;
  int flat_depth, depth;
  bool has_members;
  // For JavaScript, a count that a double cannot hold is written as a string.
  bool quotes_large_counts;
} JsonWriter;

// `bracket` is one of { [ and then ] }.
void json_open(JsonWriter *writer, const char *key, char bracket);
void json_close(JsonWriter *writer, char bracket);
// A null `value` is written as null.
void json_write_string(JsonWriter *writer, const char *key, const char *value);
void json_write_integer(JsonWriter *writer, const char *key, int64_t value);
void json_write_count(JsonWriter *writer, const char *key, uint64_t value);
// To three decimals.
void json_write_counts(JsonWriter *writer, const char *key, const uint64_t *values, size_t count);
void json_write_real(JsonWriter *writer, const char *key, double value);
void json_write_boolean(JsonWriter *writer, const char *key, bool value);
// `value` is JSON already.
void json_write_verbatim(JsonWriter *writer, const char *key, const char *value);

#endif
