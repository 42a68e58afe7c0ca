#include "core/system.h"

#include "core/anchor.h"

#include <sys/resource.h>

struct Reserve {
  size_t used, size;
};

static long ask_kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                   x5 __asm__("x5") = f;
  __asm__ volatile("svc 0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
#elif defined(__i386__)
  // There are too few registers to name them all, so the first and the last come through memory.
  const long ends[] = {a, f};
  const long *from = ends;
  __asm__ volatile("push %%ebp\nmov 4(%%ebx), %%ebp\nmov (%%ebx), %%ebx\nint $0x80\npop %%ebp"
                   : "+a"(number), "+b"(from)
                   : "c"(b), "d"(c), "S"(d), "D"(e)
                   : "memory");
  return number;
#elif defined(__riscv)
  register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b;
  register long a2 __asm__("a2") = c, a3 __asm__("a3") = d, a4 __asm__("a4") = e,
                   a5 __asm__("a5") = f;
  __asm__ volatile("ecall"
                   : "+r"(a0)
                   : "r"(a7), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5)
                   : "memory");
  return a0;
#else
#error "the runtime cannot make system calls on this processor"
#endif
}

long system_call(long number, long a, long b, long c, long d, long e, long f) {
  return system_is_silent() ? -ENOSYS : ask_kernel(number, a, b, c, d, e, f);
}

long system_call_for_tool(long number, long a, long b) {
  return ask_kernel(number, a, b, 0, 0, 0, 0);
}

static void *ask_for_pages(void *address, size_t size, int flags, int descriptor, uint64_t offset) {
  enum { LARGEST_ERROR = 4095 };
  long pages = ask_kernel(MAP_CALL, (long)address, (long)size, PROT_READ | PROT_WRITE,
                          flags | (address ? MAP_FIXED : 0), descriptor, (long)(offset / MAP_UNIT));
  return pages < 0 && pages >= -LARGEST_ERROR ? NULL
                                              : (void *)pages; // NOLINT(performance-no-int-to-ptr)
}

void *system_map(void *address, size_t size, int flags, int descriptor, uint64_t offset) {
  return system_is_silent() ? NULL : ask_for_pages(address, size, flags, descriptor, offset);
}

static void *take_from(Reserve *reserve, size_t size) {
  size_t used = __atomic_load_n(&reserve->used, __ATOMIC_RELAXED),
         whole = (size + KIT_PAGE_SIZE - 1) / KIT_PAGE_SIZE * KIT_PAGE_SIZE;
  while (size <= reserve->size - used)
    if (__atomic_compare_exchange_n(&reserve->used, &used, used + whole, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
      return (char *)reserve + used;
  return NULL;
}

void *system_map_memory(void *address, size_t size) {
  enum { FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
  if (address || !system_is_silent())
    return system_map(address, size, FLAGS, -1, 0);
  void *pages = take_from(own_pages()->reserve, size);
  return pages ? pages : ask_for_pages(NULL, size, FLAGS, -1, 0);
}

void system_unmap(void *pages, size_t size) {
  const Reserve *reserve = own_pages()->reserve;
  if (!reserve || (uintptr_t)pages - (uintptr_t)reserve >= reserve->size)
    ask_kernel(SYS_munmap, (long)pages, (long)size, 0, 0, 0, 0);
}

uint64_t system_limit(int resource) {
  struct rlimit64 limit = {UINT64_MAX, UINT64_MAX};
  SYSTEM(SYS_prlimit64, 0, resource, NULL, &limit);
  return limit.rlim_cur;
}

// Under a limit on address space, nearly all of it must be left to the program.
Reserve *system_create_reserve(void) {
  enum { SHARE_OF_LIMIT = 128 };
  uint64_t limit = system_limit(RLIMIT_AS);
  size_t size = sizeof(void *) == 8 ? 256 << 20 : 32 << 20;
  while (size > KIT_PAGE_SIZE && size > limit / SHARE_OF_LIMIT)
    size /= 2;
  Reserve *reserve = system_map_memory(NULL, size);
  if (reserve)
    *reserve = (Reserve){KIT_PAGE_SIZE, size};
  return reserve;
}

void system_go_silent(Reserve *reserve) {
  own_pages()->reserve = reserve;
}

bool system_is_silent(void) {
  return own_pages()->reserve;
}

void system_release_reserve(void) {
  Reserve *reserve = own_pages()->reserve;
  own_pages()->reserve = NULL;
  if (reserve)
    system_unmap(reserve, reserve->size);
}
