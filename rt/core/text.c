#include "core/text.h"

#include <errno.h>

__attribute__((no_builtin)) void *memcpy(void *restrict to, const void *restrict from,
                                         size_t size) {
  enum { STEP = 8 };
  char *target = to;
  const char *source = from;
  if (size < STEP) {
    while (size--)
      target[size] = source[size];
    return to;
  }
  for (size_t i = 0; i + STEP < size; i += STEP)
    __builtin_memcpy_inline(target + i, source + i, STEP);
  __builtin_memcpy_inline(target + size - STEP, source + size - STEP, STEP);
  return to;
}

__attribute__((no_builtin)) void *memmove(void *to, const void *from, size_t size) {
  if ((uintptr_t)to - (uintptr_t)from >= size && (uintptr_t)from - (uintptr_t)to >= size)
    return memcpy(to, from, size);
  for (size_t i = 0; i < size; i++) {
    size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
    ((char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

__attribute__((no_builtin)) void *memset(void *to, int byte, size_t size) {
  enum { STEP = 32 };
  size_t i = 0;
  for (; i + STEP <= size; i += STEP)
    __builtin_memset_inline((char *)to + i, byte, STEP);
  for (; i < size; i++)
    ((char *)to)[i] = (char)byte;
  return to;
}

__attribute__((no_builtin)) size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
}

const char *text_after(const char *text, const char *prefix) {
  for (; *prefix; text++, prefix++)
    if (*text != *prefix)
      return NULL;
  return text;
}

bool text_equals(const char *left, const char *right) {
  const char *rest = text_after(left, right);
  return rest && !*rest;
}

static bool is_among(char letter, const char *letters) {
  while (*letters && *letters != letter)
    letters++;
  return *letters;
}

size_t text_span(const char *text, const char *letters) {
  size_t length = 0;
  while (is_among(text[length], letters))
    length++;
  return length;
}

size_t text_span_until(const char *text, const char *letters) {
  size_t length = 0;
  while (text[length] && !is_among(text[length], letters))
    length++;
  return length;
}

size_t text_next_word(const char **cursor) {
  *cursor += text_span(*cursor, ", ");
  return text_span_until(*cursor, ", ");
}

bool text_is_word(const char *bytes, size_t length, const char *word) {
  return text_after(bytes, word) == bytes + length;
}

uintptr_t text_hexadecimal(const char *digits) {
  uintptr_t number = 0;
  for (size_t length = text_span(digits, "0123456789abcdef"); length--; digits++)
    number = number * 16 + (uintptr_t)(*digits <= '9' ? *digits - '0' : *digits - 'a' + 10);
  return number;
}

size_t text_scan_number(const char **cursor, uint64_t *number) {
  size_t length = text_span(*cursor, "0123456789");
  *number = 0;
  for (const char *end = *cursor + length; *cursor != end; ++*cursor)
    *number = *number * 10 + (uint64_t)(**cursor - '0');
  return length;
}

static const char *spell_number(char *end, uint64_t number, unsigned base) {
  *--end = '\0';
  do
    *--end = "0123456789abcdef"[number % base];
  while (number /= base);
  return end;
}

size_t text_format_list(char *to, size_t size, const char *format, va_list arguments) {
  size_t length = 0;
  for (; *format; format++) {
    char digits[24];
    const char *piece = format;
    size_t most = *format == '%' ? SIZE_MAX : 1;
    if (*format == '%') {
      const char *rest = text_after(++format, ".*");
      most = rest ? (size_t)va_arg(arguments, int) : most;
      format = rest ? rest : format;
      bool is_long = *format == 'l';
      format += is_long ? 2 : 0;
      if (*format == 's')
        piece = va_arg(arguments, const char *);
      else
        piece = spell_number(digits + sizeof digits,
                             is_long ? va_arg(arguments, unsigned long long)
                                     : va_arg(arguments, unsigned),
                             *format == 'x' ? 16 : 10);
    }
    for (; most && *piece && length + 1 < size; most--)
      to[length++] = *piece++;
  }
  to[length] = '\0';
  return length;
}

size_t text_format(char *to, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t length = text_format_list(to, size, format, arguments);
  va_end(arguments);
  return length;
}

const char *text_of_error(long result) {
  static const struct {
    int number;
    char text[28];
  } errors[] = {
      {EPERM, "Operation not permitted"},
      {ENOENT, "No such file or directory"},
      {EIO, "Input/output error"},
      {ENOMEM, "Cannot allocate memory"},
      {EACCES, "Permission denied"},
      {EEXIST, "File exists"},
      {ENODEV, "The file cannot be mapped"},
      {ENOTDIR, "Not a directory"},
      {EISDIR, "Is a directory"},
      {EMFILE, "Too many open files"},
      {ENFILE, "Too many open files"},
      {EFBIG, "File too large"},
      {ENOSPC, "No space left on device"},
      {EROFS, "Read-only file system"},
      {ENAMETOOLONG, "File name too long"},
      {ENOLCK, "No locks available"},
      {ELOOP, "Too many symbolic links"},
      {EDQUOT, "Disk quota exceeded"},
      {ESTALE, "It is out of reach by now"},
      {ENOSYS, "A system call is missing"},
      {EILSEQ, "It is not an intact store"},
  };
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].number == -result)
      return errors[i].text;
  return "The system refused";
}

bool text_has(const char *text, const char *part) {
  while (*text && !text_after(text, part))
    text++;
  return *text;
}
