// The device library's printf: a message is a format and its arguments, printed when it is whole.
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PARTS = 32 };

static struct {
  const char *string;
  uint64_t number;
} parts[MOST_PARTS];
static unsigned part_count;

static void print_message(void) {
  unsigned next = 1;
  for (const char *format = parts[0].string; *format; format++) {
    if (*format != '%') {
      putchar(*format);
      continue;
    }
    format += 1 + strspn(format + 1, "l");
    if (next == part_count || (*format == 's') != (parts[next].string != NULL))
      errx(1, "argument %u does not fit the format %s", next, parts[0].string);
    if (*format == 's')
      fputs(parts[next].string, stdout);
    else if (*format == 'x')
      printf("%llx", (unsigned long long)parts[next].number);
    else
      printf("%lld", (long long)parts[next].number);
    next++;
  }
  if (next != part_count)
    errx(1, "too many arguments for the format %s", parts[0].string);
  part_count = 0;
}

static void append(const char *string, uint64_t number, uint32_t is_last) {
  if (part_count == MOST_PARTS)
    errx(1, "the message is too long");
  parts[part_count].string = string;
  parts[part_count++].number = number;
  if (is_last)
    print_message();
}

uint64_t __ockl_printf_begin(uint64_t version) {
  if (version || part_count)
    errx(1, "the version is not 0, or the last message was not ended");
  return 0;
}

uint64_t __ockl_printf_append_string_n(uint64_t message, const char *string, uint64_t size,
                                       uint32_t is_last) {
  if (size != strlen(string) + 1)
    errx(1, "the size of \"%s\" must count its terminator", string);
  append(string, 0, is_last);
  return message;
}

uint64_t __ockl_printf_append_args(uint64_t message, uint32_t count, uint64_t a, uint64_t b,
                                   uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g,
                                   uint32_t is_last) {
  const uint64_t numbers[] = {a, b, c, d, e, f, g};
  for (uint32_t i = 0; i < count && i < sizeof numbers / sizeof *numbers; i++)
    append(NULL, numbers[i], is_last && i + 1 == count);
  return message;
}
