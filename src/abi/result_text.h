// The pieces of JSON that the parts of the result writer share.
#ifndef ABI_RESULT_TEXT_H
#define ABI_RESULT_TEXT_H

#include "abi/json_escape.h"
#include "abi/result_writer.h"

static inline void put_bytes(ResultWriter *writer, const char *bytes, size_t length) {
  while (length > writer->capacity - writer->length) {
    size_t room = writer->capacity - writer->length;
    __builtin_memcpy(writer->buffer + writer->length, bytes, room);
    writer->length += room;
    writer->flush(writer);
    bytes += room;
    length -= room;
  }
  __builtin_memcpy(writer->buffer + writer->length, bytes, length);
  writer->length += length;
}

static inline void put(ResultWriter *writer, const char *text) {
  put_bytes(writer, text, __builtin_strlen(text));
}

static inline void put_number(ResultWriter *writer, uint64_t number) {
  char digits[20], *first = digits + sizeof digits;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  put_bytes(writer, first, (size_t)(digits + sizeof digits - first));
}

// The inside of a JSON string.
static inline void put_escaped(ResultWriter *writer, const char *text) {
  while (*text) {
    const char *plain = text;
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
      text++;
    put_bytes(writer, plain, (size_t)(text - plain));
    char escape[JSON_ESCAPE_SIZE];
    if (*text)
      put_bytes(writer, escape, json_escape_next(&text, escape));
  }
}

// For any member but an object's first. Keys are C identifiers.
static inline void put_key(ResultWriter *writer, const char *key) {
  put(writer, ",\"");
  put(writer, key);
  put(writer, "\":");
}

static inline void put_member(ResultWriter *writer, const char *key, uint64_t number) {
  put_key(writer, key);
  put_number(writer, number);
}

static inline void begin_record(ResultWriter *writer) {
  put(writer, writer->has_records ? ",\n{" : "\n{");
  writer->has_records = true;
}

// A tool's shape, with its texts found.
typedef struct {
  const ToolShape *shape;
  uint64_t hash;
  const char *label_key, *keys[MOST_COLUMNS];
} Columns;

// Writes the columns in the set `shown`, and ends the record.
static inline void end_record(ResultWriter *writer, const Columns *columns, const uint64_t *values,
                              uint32_t shown) {
  for (unsigned i = 0; i < columns->shape->column_count; i++)
    if (shown >> i & 1)
      put_member(writer, columns->keys[i], values[i]);
  put(writer, "}");
}

#endif
