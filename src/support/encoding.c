#include "support/encoding.h"

#include <iconv.h>

// In a start, '?' is any ASCII character: without a mark, the zeros around it tell the encoding.
static const struct {
  const char *name, *start;
  size_t length;
  bool is_mark;
} encodings[] = {
    {"UTF-8", "\xef\xbb\xbf", 3, true},    {"UTF-32LE", "\xff\xfe\0\0", 4, true},
    {"UTF-32BE", "\0\0\xfe\xff", 4, true}, {"UTF-16LE", "\xff\xfe", 2, true},
    {"UTF-16BE", "\xfe\xff", 2, true},     {"UTF-16LE", "?\0?\0", 4, false},
    {"UTF-16BE", "\0?\0?", 4, false},
};

static bool starts_like(const Text *text, const char *start, size_t length) {
  for (size_t i = 0; i < length; i++) {
    if (i == text->length)
      return false;
    unsigned char byte = (unsigned char)text->data[i];
    if (start[i] == '?' ? byte == 0 || byte >= 0x80 : byte != (unsigned char)start[i])
      return false;
  }
  return true;
}

static bool convert(Text *text, const char *encoding, size_t skipped) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1)
    return false;
  size_t unread = text->length - skipped, room = 2 * unread;
  char *converted = allocate(room + 1, 1), *in = text->data + skipped, *out = converted;
  bool succeeded = iconv(converter, &in, &unread, &out, &room) != (size_t)-1;
  iconv_close(converter);
  text->length = 0;
  text_append_bytes(text, converted, (size_t)(out - converted));
  free(converted);
  return succeeded;
}

bool encoding_to_utf8(Text *text) {
  FOR_EACH_IN_ARRAY (encoding, encodings)
    if (starts_like(text, encoding->start, encoding->length))
      return convert(text, encoding->name, encoding->is_mark ? encoding->length : 0);
  return true;
}
