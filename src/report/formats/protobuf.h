// The wire format of protocol buffers.
#ifndef REPORT_FORMATS_PROTOBUF_H
#define REPORT_FORMATS_PROTOBUF_H

#include "support/text.h"

// An item of a packed list, which has no field of its own.
void protobuf_put_varint(Text *message, uint64_t number);
void protobuf_put_number(Text *message, unsigned field, uint64_t number);
void protobuf_put_bytes(Text *message, unsigned field, const char *bytes, size_t length);
void protobuf_put_text(Text *message, unsigned field, const char *text);
// It empties `inner`.
void protobuf_put_message(Text *message, unsigned field, Text *inner);

#endif
