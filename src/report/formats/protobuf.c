#include "report/formats/protobuf.h"

#include "abi/leb128.h"

void protobuf_put_varint(Text *message, uint64_t number) {
  unsigned char bytes[LEB128_LONGEST];
  text_append_bytes(message, bytes, (size_t)(leb128_put(bytes, number) - bytes));
}

void protobuf_put_number(Text *message, unsigned field, uint64_t number) {
  protobuf_put_varint(message, (uint64_t)field << 3);
  protobuf_put_varint(message, number);
}

void protobuf_put_bytes(Text *message, unsigned field, const char *bytes, size_t length) {
  enum { HAS_LENGTH = 2 };
  protobuf_put_varint(message, (uint64_t)field << 3 | HAS_LENGTH);
  protobuf_put_varint(message, length);
  text_append_bytes(message, bytes, length);
}

void protobuf_put_text(Text *message, unsigned field, const char *text) {
  protobuf_put_bytes(message, field, text, strlen(text));
}

void protobuf_put_message(Text *message, unsigned field, Text *inner) {
  protobuf_put_bytes(message, field, text_string(inner), inner->length);
  inner->length = 0;
}
