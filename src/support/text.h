// Strings: building, testing and quoting them.
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "abi/hash.h"
#include "support/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

// Bytes that grow. A zeroed Text is empty; `data` is otherwise always terminated.
typedef struct {
  char *data;
  size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_append_byte(Text *text, char byte);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
void text_vprintf(Text *text, const char *format, va_list arguments);
// A JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD.
void text_append_json(Text *text, const char *string);
const char *text_string(const Text *text);
// Hands the string to the caller, and leaves the Text empty.
char *text_release(Text *text);
void text_finish(Text *text);

// Goes through a Text, and puts a terminator in the place of each line's end.
typedef struct {
  char *next, *end;
  // The number of the line that was last given, from 1.
  unsigned number;
} TextLines;

TextLines text_lines_of(Text *text);
// Without its LF or CRLF. Null after the last.
const char *text_lines_next(TextLines *lines);

// These results are the caller's to free.
char *string_copy(const char *string);
char *string_copy_bytes(const char *bytes, size_t length);
PRINTF_LIKE(1) char *string_format(const char *format, ...);

static inline bool string_equals(const char *left, const char *right) {
  return strcmp(left, right) == 0;
}
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
// Whether it is one or more decimal digits.
bool string_is_number(const char *string);
// Whether `word` is one of the words of `list`, which single spaces separate.
bool string_is_one_of(const char *word, const char *list);

// A list that owns its strings.
typedef VECTOR(char *) Strings;

void strings_add(Strings *strings, const char *string);
// Adds each of the words that spaces separate.
void strings_add_words(Strings *strings, const char *words);
void strings_add_all(Strings *strings, const Strings *added);
bool strings_contain(const Strings *strings, const char *string);
// The pieces of `string` between any of the `separators`, without the empty ones.
Strings strings_split(const char *string, const char *separators);
void strings_finish(Strings *strings);
// As in a name of C.
bool is_word_letter(char letter);

#endif
