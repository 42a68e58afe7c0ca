// The pieces of JSON that the parts of the result writer share.
#ifndef ABI_RESULT_TEXT_H
#define ABI_RESULT_TEXT_H

#include "abi/result_writer.h"

void put_bytes(ResultWriter *writer, const char *bytes, size_t length);

static inline void put(ResultWriter *writer, const char *text) {
  put_bytes(writer, text, __builtin_strlen(text));
}

void put_number(ResultWriter *writer, uint64_t number);

// The inside of a JSON string.
void put_escaped(ResultWriter *writer, const char *text);

void put_string(ResultWriter *writer, const char *text);

// For any member but an object's first. Keys are C identifiers.
void put_key(ResultWriter *writer, const char *key);

void put_member(ResultWriter *writer, const char *key, uint64_t number);

void begin_record(ResultWriter *writer);

// A tool's shape, with its texts found.
typedef struct {
  const ToolShape *shape;
  uint64_t hash;
  const char *label_key, *keys[MOST_COLUMNS];
} Columns;

// Writes the columns in the set `shown`, and ends the record.
void end_record(ResultWriter *writer, const Columns *columns, const uint64_t *values,
                uint32_t shown);

#endif
