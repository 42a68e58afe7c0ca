#include "core/releases.h"

#include "core/notes.h"
#include "core/text.h"

// Version 0.1.0 has no note, but a library exports a thread-local whose name ends like this.
#define FIRST_RELEASE_MARK ".is_locked_for_fork"

typedef struct {
  Process *process;
  char name[LONGEST_NAME];
} Search;

void releases_warn(Process *process, const char *where) {
  if (!process->has_warned_of_release)
    log_message(&process->log, LOG_WARN,
                "%s: another release of instrumentor records in this process too. Each has its own "
                "results, whose call paths lack the other's functions; rebuild with one release",
                where);
  process->has_warned_of_release = true;
}

static bool is_of_other_version(const ElfW(Nhdr) * note, const KitPages *pages, void *context) {
  (void)pages, (void)context;
  return note->n_type != KIT_VERSION;
}

static bool has_mark(uintptr_t bias, const ElfW(Dyn) * entry) {
  uintptr_t start = 0, size = 0;
  for (; entry->d_tag != DT_NULL; entry++) {
    start = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : start;
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  // The loader has added the bias, except where the table is read-only.
  const char *names =
      (const char *)(start < bias ? start + bias : start); // NOLINT(performance-no-int-to-ptr)
  for (size_t at = 0; names && at < size; at++)
    if (names[at] == '.' && text_equals(names + at, FIRST_RELEASE_MARK))
      return true;
  return false;
}

static bool is_of_first_release(const struct dl_phdr_info *object) {
  const ElfW(Dyn) *entries = NULL;
  bool has_thread_locals = false;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr;
       segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
    has_thread_locals |= segment->p_type == PT_TLS;
    uintptr_t address = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_DYNAMIC)
      entries = (const ElfW(Dyn) *)address; // NOLINT(performance-no-int-to-ptr)
  }
  return has_thread_locals && entries && has_mark(object->dlpi_addr, entries);
}

static int inspect(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  Search *search = context;
  bool is_first = is_of_first_release(object);
  search->process->may_be_overwritten |= is_first;
  if (is_first || notes_find(object, is_of_other_version, NULL))
    text_format(search->name, sizeof search->name, "%s",
                *object->dlpi_name ? object->dlpi_name : "the executable");
  return false;
}

void releases_look_for_others(Process *process) {
  Search search = {process, ""};
  Lock lock;
  // The last copy to stop writes the results.
  if (process->copies->next)
    return;
  imports()->dl_iterate_phdr(inspect, &search);
  if (*search.name && process_lock(process, &lock)) {
    releases_warn(process, search.name);
    process_unlock(&lock);
  }
}
