// glibc runs a static program's ifunc resolvers before it has set up thread-local storage. What a
// resolver calls may be instrumented, so we lend the thread zeroed storage. glibc then puts its own
// in the place of that.
#include "core/entry.h"
#include "core/process.h"

#if defined(__x86_64__)
#include <asm/prctl.h>

static bool has_thread_pointer(void) {
  uintptr_t pointer = 0;
  return SYSTEM(SYS_arch_prctl, ARCH_GET_FS, &pointer) || pointer;
}

static void set_thread_pointer(uintptr_t *pointer) {
  *pointer = (uintptr_t)pointer;
  SYSTEM(SYS_arch_prctl, ARCH_SET_FS, pointer);
}
#elif defined(__i386__)
#include <asm/ldt.h>

static bool has_thread_pointer(void) {
  uint16_t selector;
  __asm__("mov %%gs, %0" : "=r"(selector));
  return selector;
}

static void set_thread_pointer(uintptr_t *pointer) {
  enum { INDEX_SHIFT = 3, USER_RING = 3, ALL_PAGES = 0xfffff };
  struct user_desc segment = {-1U, (uintptr_t)pointer, ALL_PAGES, .seg_32bit = true,
                              .limit_in_pages = true};
  *pointer = (uintptr_t)pointer;
  if (!SYSTEM(SYS_set_thread_area, &segment))
    __asm__ volatile("mov %0, %%gs" : : "r"(segment.entry_number << INDEX_SHIFT | USER_RING));
}
#else
static bool has_thread_pointer(void) {
  return thread_pointer();
}

static void set_thread_pointer(uintptr_t *pointer) {
#if defined(__aarch64__)
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer));
#else
  __asm__ volatile("mv tp, %0" : : "r"(pointer));
#endif
}
#endif

// auxiliary_value would touch errno, which is itself thread-local.
static size_t size_of_storage(void) {
  const ElfW(Phdr) *segments =
      (const void *)imports()->__getauxval(AT_PHDR); // NOLINT(performance-no-int-to-ptr)
  for (size_t i = 0; i < imports()->__getauxval(AT_PHNUM); i++)
    if (segments[i].p_type == PT_TLS)
      return segments[i].p_memsz + segments[i].p_align;
  return 0;
}

void __instrumentor_core_before_resolver(void) {
  if (own_pages()->copy || has_thread_pointer())
    return;
  // Some processors have the variables below the pointer, and others above it.
  size_t half = (size_of_storage() / KIT_PAGE_SIZE + 2) * KIT_PAGE_SIZE;
  char *storage = system_map_memory(NULL, 2 * half);
  if (!storage)
    return;
  own_pages()->lent_thread_pointer = (uintptr_t)(storage + half);
  set_thread_pointer((uintptr_t *)(storage + half));
}
