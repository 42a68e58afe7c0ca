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

void put_text_member(ResultWriter *writer, const char *key, const char *text);

// Writes `list_start`, if that is still due.
void open_list(ResultWriter *writer);

// Opens an object, on a line of its own in the list that is open.
void begin_item(ResultWriter *writer);

#endif
