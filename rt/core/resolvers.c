// glibc runs a static program's resolvers even before it has set up thread-local storage. So we
// lend the thread zeroed storage, in whose place glibc then puts its own.
#include "core/resolvers.h"

#include "core/entry.h"
#include "core/notes.h"
#include "core/process.h"

typedef struct EarlyMemory {
  Heap heap;
  // From KitTools to their thread states.
  Map states;
} EarlyMemory;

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

// auxiliary_value would touch errno, which is thread-local. Only glibc has resolvers, and it has
// __getauxval.
static size_t size_of_storage(void) {
  const ElfW(Phdr) *segments =
      (const void *)imports()->__getauxval(AT_PHDR); // NOLINT(performance-no-int-to-ptr)
  for (size_t i = 0; i < imports()->__getauxval(AT_PHNUM); i++)
    if (segments[i].p_type == PT_TLS)
      return segments[i].p_memsz + segments[i].p_align;
  return 0;
}

static void lend_storage(void) {
  // Some processors have the variables below the pointer, and others above it.
  size_t half = (size_of_storage() / KIT_PAGE_SIZE + 2) * KIT_PAGE_SIZE;
  char *storage = system_map_memory(NULL, 2 * half);
  if (storage)
    set_thread_pointer((uintptr_t *)(storage + half));
}

void __instrumentor_core_enter_resolver(void) {
  if (own_pages()->copy)
    return;
  own_pages()->open_resolvers++;
  if (!has_thread_pointer())
    lend_storage();
}

void __instrumentor_core_leave_resolver(void) {
  if (own_pages()->open_resolvers)
    own_pages()->open_resolvers--;
}

static bool is_in_resolver(const ElfW(Nhdr) * note, const KitPages *pages, void *unused) {
  (void)unused;
  return note->n_type == KIT_VERSION && pages->open_resolvers;
}

// The resolver may be another library's.
bool resolvers_forbid_start(void) {
  KitPages *pages = own_pages();
  if (pages->copy || (!pages->open_resolvers && !notes_find_in_any(is_in_resolver, NULL)))
    return false;
  pages->has_run_for_resolver = true;
  return true;
}

uint64_t *__instrumentor_core_early_counters(const KitModule *module) {
  return resolvers_forbid_start() ? module->spare_counters : NULL;
}

static EarlyMemory *early_memory(void) {
  if (!resolvers_forbid_start())
    return NULL;
  if (!own_pages()->early_memory)
    own_pages()->early_memory = system_map_memory(NULL, sizeof(EarlyMemory));
  return own_pages()->early_memory;
}

Heap *resolvers_heap(void) {
  EarlyMemory *early = early_memory();
  return early ? &early->heap : NULL;
}

void *resolvers_state(const KitTool *tool) {
  EarlyMemory *early = early_memory();
  return early ? map_fill_slot(map_slot(&early->states, (uintptr_t)tool, &early->heap),
                               &early->heap, tool->thread_state_size)
               : NULL;
}

void *resolvers_take_state(const KitTool *tool) {
  EarlyMemory *early = own_pages()->early_memory;
  uint64_t *slot = early ? map_find(&early->states, (uintptr_t)tool) : NULL;
  void *state = map_pointer(slot);
  if (state)
    *slot = 0;
  return state;
}
