#include "support/text.h"

#include "abi/json_escape.h"

#include <ctype.h>
#include <stdio.h>

static void reserve(Text *text, size_t extra) {
  if (text->data && text->length + extra < text->capacity)
    return;
  text->capacity = 2 * text->length + extra + 64;
  text->data = reallocate(text->data, text->capacity, 1);
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
  reserve(text, length);
  if (length)
    memcpy(text->data + text->length, bytes, length);
  text->length += length;
  text->data[text->length] = '\0';
}

void text_append_byte(Text *text, char byte) {
  reserve(text, 1);
  text->data[text->length++] = byte;
  text->data[text->length] = '\0';
}

void text_append(Text *text, const char *string) {
  text_append_bytes(text, string, strlen(string));
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  size_t length = (size_t)vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  reserve(text, length);
  vsnprintf(text->data + text->length, length + 1, format, arguments);
  text->length += length;
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

void text_append_json(Text *text, const char *string) {
  text_append(text, "\"");
  while (*string) {
    char escape[JSON_ESCAPE_SIZE];
    size_t length = json_escape_next(&string, escape);
    text_append_bytes(text, escape, length);
  }
  text_append(text, "\"");
}

const char *text_string(const Text *text) {
  return text->data ? text->data : "";
}

char *text_release(Text *text) {
  text_append(text, "");
  char *string = text->data;
  *text = (Text){0};
  return string;
}

void text_finish(Text *text) {
  free(text->data);
  *text = (Text){0};
}

char *string_copy_bytes(const char *bytes, size_t length) {
  char *copy = allocate(length + 1, 1);
  if (length)
    memcpy(copy, bytes, length);
  return copy;
}

TextLines text_lines_of(Text *text) {
  return (TextLines){text->data, text->data ? text->data + text->length : NULL, 0};
}

const char *text_lines_next(TextLines *lines) {
  char *line = lines->next;
  if (line == lines->end)
    return NULL;
  char *end = memchr(line, '\n', (size_t)(lines->end - line));
  lines->next = end ? end + 1 : lines->end;
  lines->number++;
  for (end = end ? end : lines->end; end != line && end[-1] == '\r';)
    end--;
  *end = '\0';
  return line;
}

char *string_copy(const char *string) {
  return string_copy_bytes(string, strlen(string));
}

char *string_format(const char *format, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  return text_release(&text);
}

bool string_starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), suffix_length = strlen(suffix);
  return length >= suffix_length && string_equals(string + length - suffix_length, suffix);
}

bool string_is_number(const char *string) {
  return *string && !string[strspn(string, "0123456789")];
}

bool string_is_one_of(const char *word, const char *list) {
  size_t word_length = strlen(word);
  while (*list) {
    size_t length = strcspn(list, " ");
    if (length == word_length && memcmp(list, word, length) == 0)
      return true;
    list += length + (list[length] == ' ');
  }
  return false;
}

void strings_add(Strings *strings, const char *string) {
  vector_push(strings, string_copy(string));
}

void strings_add_words(Strings *strings, const char *words) {
  Strings added = strings_split(words, " ");
  strings_add_all(strings, &added);
  strings_finish(&added);
}

void strings_add_all(Strings *strings, const Strings *added) {
  FOR_EACH (string, added)
    strings_add(strings, *string);
}

bool strings_contain(const Strings *strings, const char *string) {
  FOR_EACH (item, strings)
    if (string_equals(*item, string))
      return true;
  return false;
}

Strings strings_split(const char *string, const char *separators) {
  Strings pieces = {0};
  for (string += strspn(string, separators); *string; string += strspn(string, separators)) {
    size_t length = strcspn(string, separators);
    vector_push(&pieces, string_copy_bytes(string, length));
    string += length;
  }
  return pieces;
}

void strings_finish(Strings *strings) {
  FOR_EACH (item, strings)
    free(*item);
  vector_finish(strings);
}

bool is_word_letter(char letter) {
  return isalnum((unsigned char)letter) || letter == '_';
}
