// System calls, made without the C library: the program may have replaced its functions, and errno
// is the program's. A failure is the negated error number.
#ifndef RT_CORE_SYSTEM_H
#define RT_CORE_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f) {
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

#define SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                               \
  system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// As in SYSTEM(SYS_close, descriptor).
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

// A position in a file, as the arguments that it takes; and the calls that take such positions.
#if defined(__i386__)
#define WIDE(offset) (uint32_t)(offset), (uint64_t)(offset) >> 32
enum {
  MAP_CALL = SYS_mmap2,
  MAP_UNIT = 4096,
  TRUNCATE_CALL = SYS_ftruncate64,
  LOCK_CALL = SYS_fcntl64
};
#pragma pack(push, 4)
#else
#define WIDE(offset) offset
enum { MAP_CALL = SYS_mmap, MAP_UNIT = 1, TRUNCATE_CALL = SYS_ftruncate, LOCK_CALL = SYS_fcntl };
#pragma pack(push, 8)
#endif
typedef struct {
  int16_t type, whence;
  int64_t start, length;
  int32_t pid;
} FileLock;
#pragma pack(pop)

static inline int system_open(int folder, const char *path, int flags) {
  return (int)SYSTEM(SYS_openat, folder, path, flags | O_CLOEXEC | O_LARGEFILE, DEFFILEMODE);
}

// Null on failure.
static inline void *system_map(void *address, size_t size, int flags, int descriptor,
                               uint64_t offset) {
  enum { LARGEST_ERROR = 4095 };
  long pages = SYSTEM(MAP_CALL, address, size, PROT_READ | PROT_WRITE,
                      flags | (address ? MAP_FIXED : 0), descriptor, offset / MAP_UNIT);
  return pages < 0 && pages >= -LARGEST_ERROR ? NULL
                                              : (void *)pages; // NOLINT(performance-no-int-to-ptr)
}

// Zeroed pages, which take the place of whatever is at `address` unless that is null.
static inline void *system_map_memory(void *address, size_t size) {
  return system_map(address, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static inline long system_read_at(int descriptor, void *bytes, size_t size, uint64_t offset) {
  return SYSTEM(SYS_pread64, descriptor, bytes, size, WIDE(offset));
}

// In nanoseconds, or 0 if there is no such clock.
static inline uint64_t system_read_clock(int clock) {
  struct timespec now = {0};
  SYSTEM(SYS_clock_gettime, clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t system_nanoseconds(void) {
  return system_read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec system_duration(uint64_t nanoseconds) {
  return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

// As the kernel has it.
typedef struct {
  uintptr_t handler, flags;
#if !defined(__riscv)
  uintptr_t restorer;
#endif
  uint32_t mask[2];
} SignalAction;

#endif
