// Strings, without the C library.
#ifndef RT_CORE_TEXT_H
#define RT_CORE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The core has its own of these, which the compiler also calls by itself.
// NOLINTBEGIN(readability-redundant-declaration,readability-inconsistent-declaration-parameter-name)
void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);
// NOLINTEND(readability-redundant-declaration,readability-inconsistent-declaration-parameter-name)

bool text_equals(const char *left, const char *right);
// What follows `prefix` in `text`, or null if it does not start with that.
const char *text_after(const char *text, const char *prefix);
bool text_has(const char *text, const char *part);
// The length of the start of `text` that is made of `letters`, or that is free of them.
size_t text_span(const char *text, const char *letters);
size_t text_span_until(const char *text, const char *letters);
// Steps to the next word of a list with commas or spaces, and returns its length, or 0 at the end.
size_t text_next_word(const char **cursor);
// Whether these bytes are all of `word`.
bool text_is_word(const char *bytes, size_t length, const char *word);
// Steps over digits, and returns how many there were.
size_t text_scan_number(const char **cursor, uint64_t *number);

// The number that the text starts with, in small letters and with no prefix.
uintptr_t text_hexadecimal(const char *digits);

// As snprintf, for %s, %.*s, %u, %x, %llu and %llx, but it returns the length of what fitted.
__attribute__((format(printf, 3, 4))) size_t text_format(char *to, size_t size, const char *format,
                                                         ...);
size_t text_format_list(char *to, size_t size, const char *format, va_list arguments);

// As strerror, for a system call's result.
const char *text_of_error(long result);

#endif
