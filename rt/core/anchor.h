// How the core reaches what lies outside it: the variables of its executable or library, and the C
// library.
#ifndef RT_CORE_ANCHOR_H
#define RT_CORE_ANCHOR_H

#include "abi/kit.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <threads.h>
#include <unistd.h>

// glibc exports these, and declares them in no header.
unsigned long __getauxval(unsigned long type);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *owner);
int __cxa_at_quick_exit(void (*handler)(void), void *owner);
int __cxa_atexit(void (*handler)(void *), void *argument, void *owner);
extern void *__dso_handle;
// It has this since version 2.32.
extern char __libc_single_threaded;
// And this since 2.35.
struct dl_find_object;
// NOLINTNEXTLINE(readability-redundant-declaration)
int _dl_find_object(void *address, struct dl_find_object *result);

#define IMPORTED(name, is_weak) __typeof__(name) *name;
typedef struct {
  KIT_IMPORTS(IMPORTED, IMPORTED)
} Imports;

extern __attribute__((visibility("hidden"))) const KitAnchor core_anchor;

static inline void *anchor_plus(int32_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (void *)((uintptr_t)&core_anchor + (uintptr_t)(intptr_t)distance);
}

static inline KitPages *own_pages(void) {
  return anchor_plus(core_anchor.to_pages);
}

static inline const Imports *imports(void) {
  return anchor_plus(core_anchor.to_imports);
}

// A yes holds until the caller itself starts a thread. The C library's malloc relies on that too.
static inline bool is_only_thread(void) {
  const char *flag = imports()->__libc_single_threaded;
  return flag && *flag;
}

// As getauxval, but errno stays. A program may mock that name, and musl exports no other.
static inline uintptr_t auxiliary_value(unsigned long type) {
  const Imports *libc = imports();
  int *error = libc->__errno_location(), before = *error;
  uintptr_t value = (libc->__getauxval ? libc->__getauxval : libc->getauxval)(type);
  *error = before;
  return value;
}

#endif
