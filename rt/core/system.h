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

// Fails with ENOSYS once this copy of the core has gone silent.
long system_call(long number, long a, long b, long c, long d, long e, long f);
// For what a tool asks for in so many words, which silence does not hold back.
long system_call_for_tool(long number, long a, long b);

#define SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                               \
  system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// As in SYSTEM(SYS_close, descriptor).
#define SYSTEM(...) SYSTEM_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

// A position in a file, as the arguments that it takes; and the calls that take such positions.
#if defined(__i386__)
#define WIDE(offset) (uint32_t)(offset), (uint64_t)(offset) >> 32
enum {
  MAP_CALL = SYS_mmap2,
  MAP_UNIT = 4096,
  TRUNCATE_CALL = SYS_ftruncate64,
  LOCK_CALL = SYS_fcntl64,
  STATUS_CALL = SYS_fstatat64
};
#pragma pack(push, 4)
#else
#define WIDE(offset) offset
enum {
  MAP_CALL = SYS_mmap,
  MAP_UNIT = 1,
  TRUNCATE_CALL = SYS_ftruncate,
  LOCK_CALL = SYS_fcntl,
  STATUS_CALL = SYS_newfstatat
};
#pragma pack(push, 8)
#endif
typedef struct {
  int16_t type, whence;
  int64_t start, length;
  int32_t pid;
} FileLock;
#pragma pack(pop)

// The oldest of each that the processor has, since kernels and sandboxes may lack the newer ones.
#if defined(SYS_renameat)
enum { RENAME_CALL = SYS_renameat };
#else
enum { RENAME_CALL = SYS_renameat2 };
#endif

static inline int system_open(int folder, const char *path, int flags) {
  return (int)SYSTEM(SYS_openat, folder, path, flags | O_CLOEXEC | O_LARGEFILE, DEFFILEMODE);
}

// The soft limit, which is UINT64_MAX if there is none.
uint64_t system_limit(int resource);

// Null on failure.
void *system_map(void *address, size_t size, int flags, int descriptor, uint64_t offset);
// Zeroed pages, which take the place of whatever is at `address` unless that is null.
void *system_map_memory(void *address, size_t size);
void system_unmap(void *pages, size_t size);

// With recording off, the core goes silent: it makes no more system calls, so a program may forbid
// them. Its memory then comes from address space that was set aside, for as long as that lasts.
typedef struct Reserve Reserve;

// Null if there is no memory.
Reserve *system_create_reserve(void);
void system_go_silent(Reserve *reserve);
bool system_is_silent(void);
// Unmaps the reserve, and ends the silence.
void system_release_reserve(void);

static inline long system_read_at(int descriptor, void *bytes, size_t size, uint64_t offset) {
  return SYSTEM(SYS_pread64, descriptor, bytes, size, WIDE(offset));
}

static inline uint64_t system_nanoseconds_in(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// In nanoseconds, or 0 if there is no such clock.
static inline uint64_t system_read_clock(int clock) {
  struct timespec now = {0};
  SYSTEM(SYS_clock_gettime, clock, &now);
  return system_nanoseconds_in(now);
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
#if defined(__riscv)
  // qemu 7.2 writes a word more than the kernel does.
  uintptr_t spare;
#endif
} SignalAction;

#endif
