#include "core/releases.h"

#include "core/dynamic.h"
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

static bool is_of_first_release(const Object *object) {
  bool has_thread_locals = false;
  FOR_EACH_SEGMENT (segment, object)
    has_thread_locals |= segment->p_type == PT_TLS;
  const char *names = has_thread_locals ? object_table(object, DT_STRTAB) : NULL;
  for (size_t at = 0, size = object_number(object, DT_STRSZ); names && at < size; at++)
    if (names[at] == '.' && text_equals(names + at, FIRST_RELEASE_MARK))
      return true;
  return false;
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
