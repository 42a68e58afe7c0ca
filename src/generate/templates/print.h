// Printing for the stubs. A GPU has no C library, so there it goes through the device library.

#define INSTRUMENTOR_NUMBER(value) ((long long)(value))
#define INSTRUMENTOR_ADDRESS(pointer) ((unsigned long long)(uintptr_t)(pointer))
#define INSTRUMENTOR_TEXT(string) ((string) ? (string) : "(null)")

#if INSTRUMENTOR_ON_GPU

#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifndef __AMDGPU__
int vprintf(const char *format, va_list arguments);
#else
uint64_t __ockl_printf_begin(uint64_t version);
uint64_t __ockl_printf_append_string_n(uint64_t message, const char *string, uint64_t size,
                                       uint32_t is_last);
uint64_t __ockl_printf_append_args(uint64_t message, uint32_t count, uint64_t, uint64_t, uint64_t,
                                   uint64_t, uint64_t, uint64_t, uint64_t, uint32_t is_last);
#endif
#ifdef __cplusplus
}
#endif

#ifdef __AMDGPU__
INSTRUMENTOR_HELPER uint64_t instrumentor_append_string(uint64_t message, const char *string,
                                                        uint32_t is_last) {
  // Volatile, or the loop becomes a call of strlen.
  const volatile char *end = string;
  while (*end)
    end++;
  return __ockl_printf_append_string_n(message, string, (uint64_t)(end - string) + 1, is_last);
}

INSTRUMENTOR_HELPER const char *instrumentor_next_conversion(const char *format) {
  while (*format && *format != '%')
    format++;
  return *format ? format + 1 : NULL;
}
#endif

// Each conversion is %s, or takes 64 bits.
__attribute__((noinline, unused)) static void instrumentor_print(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
#ifndef __AMDGPU__
  vprintf(format, arguments);
#else
  const char *next = instrumentor_next_conversion(format);
  uint64_t message = instrumentor_append_string(__ockl_printf_begin(0), format, !next);
  while (next) {
    int is_string = *next == 's';
    next = instrumentor_next_conversion(next);
    if (is_string)
      message = instrumentor_append_string(message, va_arg(arguments, const char *), !next);
    else
      message = __ockl_printf_append_args(message, 1, va_arg(arguments, unsigned long long), 0, 0,
                                          0, 0, 0, 0, !next);
  }
#endif
  va_end(arguments);
}

#define INSTRUMENTOR_PRINT(...) instrumentor_print(__VA_ARGS__)

#else

#include <errno.h>
#include <stdio.h>

// The program may be about to read errno.
#define INSTRUMENTOR_PRINT(...)                                                                    \
  do {                                                                                             \
    int instrumentor_errno = errno;                                                                \
    printf(__VA_ARGS__);                                                                           \
    errno = instrumentor_errno;                                                                    \
  } while (0)

#endif

// Shows the first 8 bytes of each value, the first of them lowest.
INSTRUMENTOR_HELPER void instrumentor_print_pack(const void *pack, int32_t count) {
  ValuePackIterator it;
  for (initValuePackIterator(&it, pack, (uint32_t)count); it.index < it.count; nextValuePack(&it)) {
    ValuePackHeader header = getValuePackHeader(&it);
    const unsigned char *bytes = (const unsigned char *)getValuePackData(&it);
    unsigned long long bits = 0;
    for (uint32_t i = 0; i < header.size && i < sizeof bits; i++)
      bits |= (unsigned long long)bytes[i] << 8 * i;
    INSTRUMENTOR_PRINT("  value %lld -- type: %s, type_id: %lld, size: %lld, bits: 0x%llx\n",
                       INSTRUMENTOR_NUMBER(it.index), getLLVMTypeIDName((int32_t)header.type_id),
                       INSTRUMENTOR_NUMBER(header.type_id), INSTRUMENTOR_NUMBER(header.size), bits);
  }
}
