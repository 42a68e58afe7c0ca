// The hooks that every counting tool has: they track the modules, and flush before an exec.
#include "core/counters.h"

#include "core/memory.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum { MOST_PENDING_BYTES = 32 << 20 };

typedef struct Entry {
  Module module;
  struct Entry *next;
} Entry;

static Entry *loaded, *spare;

void recorder_start(void) {}

void recorder_stop(void) {}

bool recorder_drain(void) {
  for (const Entry *entry = loaded; entry; entry = entry->next)
    tool_drain_module(&entry->module);
  return true;
}

void recorder_forget_parent(void) {
  for (const Entry *entry = loaded; entry; entry = entry->next)
    for (int32_t i = 0; i < entry->module.count; i++)
      memset(entry->module.sites[i]->state, 0, (size_t)__instrumentor_site_state_size);
}

__attribute__((noinline)) void
__instrumentor_pre_module(char *target_triple, const struct instrumentor_site *const *sites,
                          int32_t num_sites) {
  int error = errno;
  if (num_sites && process_is_active() && process_lock()) {
    Entry *entry = spare ? spare : memory_keep(sizeof *entry);
    if (entry) {
      spare = entry->next;
      *entry = (Entry){{target_triple, sites, num_sites}, loaded};
      loaded = entry;
    }
    process_unlock();
  }
  errno = error;
}

// Each library has its own copy of this code, and of the linker's symbol.
static bool is_in_executable(void) {
  extern const ElfW(Ehdr) __ehdr_start __attribute__((weak, visibility("hidden")));
  return &__ehdr_start && (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR);
}

// A library's sites go with it, and a GPU's were never in the list. The executable's stay, so that
// what later destructors run is still counted.
__attribute__((noinline)) void
__instrumentor_post_module(char *target_triple, const struct instrumentor_site *const *sites,
                           int32_t num_sites) {
  int error = errno;
  if (num_sites && process_is_active() && process_lock()) {
    Entry **link = &loaded;
    while (*link && (*link)->module.sites != sites)
      link = &(*link)->next;
    Entry *entry = *link;
    if (!entry || !is_in_executable()) {
      tool_drain_module(&(Module){target_triple, sites, num_sites});
      if (entry) {
        *link = entry->next;
        entry->next = spare;
        spare = entry;
      }
    }
    if (result_pending_bytes() > MOST_PENDING_BYTES)
      result_write();
    process_unlock();
  }
  errno = error;
}

__attribute__((noinline)) void __instrumentor_pre_call(void) {
  process_flush();
}
