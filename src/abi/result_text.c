#include "abi/result_text.h"

#include "abi/json_escape.h"

void put_bytes(ResultWriter *writer, const char *bytes, size_t length) {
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

void put_number(ResultWriter *writer, uint64_t number) {
  char digits[20], *first = digits + sizeof digits;
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  put_bytes(writer, first, (size_t)(digits + sizeof digits - first));
}

void put_escaped(ResultWriter *writer, const char *text) {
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

void put_string(ResultWriter *writer, const char *text) {
  put(writer, "\"");
  put_escaped(writer, text);
  put(writer, "\"");
}

void put_key(ResultWriter *writer, const char *key) {
  put(writer, ",\"");
  put(writer, key);
  put(writer, "\":");
}

void put_member(ResultWriter *writer, const char *key, uint64_t number) {
  put_key(writer, key);
  put_number(writer, number);
}

void open_list(ResultWriter *writer) {
  if (writer->list_start)
    put(writer, writer->list_start);
  writer->list_start = NULL;
}

void begin_item(ResultWriter *writer) {
  open_list(writer);
  put(writer, writer->has_items ? ",\n{" : "\n{");
  writer->has_items = true;
}

void put_text_member(ResultWriter *writer, const char *key, const char *text) {
  put_key(writer, key);
  put_string(writer, text);
}
