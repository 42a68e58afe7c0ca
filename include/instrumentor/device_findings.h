// The kit's own: how a finding is kept on a GPU until the host prints it. Tools use
// instrumentor_finding of <instrumentor/tool.h>.
#ifndef INSTRUMENTOR_DEVICE_FINDINGS_H
#define INSTRUMENTOR_DEVICE_FINDINGS_H

#include <instrumentor/lanes.h>

#include <stdarg.h>

enum { __INSTRUMENTOR_MOST_FINDINGS = 32, __INSTRUMENTOR_MOST_VALUES = 6 };

// The host cannot follow a GPU's pointers, so the first work-item to get here copies the texts.
struct __instrumentor_finding {
  uint64_t key, count;
  // A floating-point value by its bits, and a string by its offset in `strings`.
  uint64_t values[__INSTRUMENTOR_MOST_VALUES];
  struct instrumentor_position item, group;
  uint32_t line;
  char tool[132], function[192], file[256], format[192], strings[128];
};

struct __instrumentor_findings {
  uint64_t dropped;
  struct __instrumentor_finding items[__INSTRUMENTOR_MOST_FINDINGS];
};

// Moves `format` to the next conversion's letter, and returns that; 0 at the end.
INSTRUMENTOR_HELPER char __instrumentor_next_conversion(const char **format, bool *is_wide) {
  const char *next = *format;
  while (*next && (*next != '%' || next[1] == '%'))
    next += *next == '%' ? 2 : 1;
  *is_wide = false;
  for (next += *next != '\0'; *next; next++) {
    bool is_size = *next == 'l' || *next == 'z' || *next == 'j' || *next == 't';
    *is_wide |= is_size;
    if (*next >= 'A' && !is_size && *next != 'h')
      break;
  }
  *format = next;
  return *next;
}

INSTRUMENTOR_HELPER bool __instrumentor_is_real_conversion(char letter) {
  letter = (char)(letter | ('a' - 'A'));
  return letter == 'a' || (letter >= 'e' && letter <= 'g');
}

#if INSTRUMENTOR_ON_GPU

// The rewriter defines the first, and INSTRUMENTOR_TOOL the second.
extern
    __attribute__((address_space(1))) struct __instrumentor_findings __instrumentor_device_findings;
extern const char __instrumentor_tool_name[];

// Returns the length of the copy, which may be cut short. `to` is zeroed.
INSTRUMENTOR_HELPER size_t __instrumentor_copy_text(char *to, size_t size, const char *text) {
  size_t length = 0;
  for (; text && text[length] && length + 1 < size; length++)
    to[length] = text[length];
  return length;
}

INSTRUMENTOR_HELPER void __instrumentor_keep_values(struct __instrumentor_finding *finding,
                                                    const char *format, va_list arguments) {
  size_t used = 0;
  bool is_wide;
  for (int i = 0; i < __INSTRUMENTOR_MOST_VALUES; i++) {
    char letter = __instrumentor_next_conversion(&format, &is_wide);
    if (!letter)
      return;
    if (letter == 's') {
      finding->values[i] = used;
      used += __instrumentor_copy_text(finding->strings + used, sizeof finding->strings - used,
                                       va_arg(arguments, const char *));
      used += used + 1 < sizeof finding->strings;
    } else if (__instrumentor_is_real_conversion(letter)) {
      finding->values[i] = __builtin_bit_cast(uint64_t, va_arg(arguments, double));
    } else {
      finding->values[i] =
          is_wide || letter == 'p' ? va_arg(arguments, uint64_t) : va_arg(arguments, uint32_t);
    }
  }
}

// No work-item ever waits for another, which could hang a wavefront.
__attribute__((unused, noinline, cold, format(printf, 2, 3))) static bool
instrumentor_finding(const struct instrumentor_site *site, const char *format, ...) {
  struct __instrumentor_findings *findings =
      (struct __instrumentor_findings *)&__instrumentor_device_findings;
  uint64_t key = (uintptr_t)site * 31 + (uintptr_t)format * 2 + 1;
  for (int i = 0; i < __INSTRUMENTOR_MOST_FINDINGS; i++) {
    struct __instrumentor_finding *finding = &findings->items[i];
    uint64_t owner = 0;
    bool is_first = __atomic_compare_exchange_n(&finding->key, &owner, key, false, __ATOMIC_RELAXED,
                                                __ATOMIC_RELAXED);
    if (!is_first && owner != key)
      continue;
    __atomic_fetch_add(&finding->count, 1, __ATOMIC_RELAXED);
    if (!is_first)
      return false;
    finding->item = instrumentor_work_item();
    finding->group = instrumentor_work_group();
    finding->line = site ? site->line : 0;
    __instrumentor_copy_text(finding->tool, sizeof finding->tool, __instrumentor_tool_name);
    __instrumentor_copy_text(finding->function, sizeof finding->function,
                             site ? site->function : "");
    __instrumentor_copy_text(finding->file, sizeof finding->file, site ? site->file : "");
    __instrumentor_copy_text(finding->format, sizeof finding->format, format);
    va_list arguments;
    va_start(arguments, format);
    __instrumentor_keep_values(finding, finding->format, arguments);
    va_end(arguments);
    return true;
  }
  __atomic_fetch_add(&findings->dropped, 1, __ATOMIC_RELAXED);
  return false;
}

#endif

#endif
