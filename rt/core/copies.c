#include "core/copies.h"

#include "core/dynamic.h"
#include "core/notes.h"
#include "core/services.h"

static bool has_running_copy(const ElfW(Nhdr) * note, const KitPages *pages, void *found) {
  if (note->n_type != KIT_VERSION || !pages->copy || pages->copy->has_stopped)
    return false;
  *(Process **)found = pages->copy->process;
  return true;
}

Process *copies_find_process(void) {
  Process *found = NULL;
  notes_find_in_any(has_running_copy, &found);
  return found;
}

// The first object is the executable.
static int search_executable(struct dl_phdr_info *object, size_t size, void *has_us) {
  (void)size;
  *(bool *)has_us = object_segment_at(object, (uintptr_t)own_pages());
  return true;
}

bool copies_is_in_executable(void) {
  bool has_us = false;
  imports()->dl_iterate_phdr(search_executable, &has_us);
  return has_us;
}

static void ask_for_round(const Copy *copy, uintptr_t round) {
  if (copy->has_thread_key && !copy->has_stopped)
    imports()->tss_set(copy->thread_key, (void *)round); // NOLINT(performance-no-int-to-ptr)
}

void copy_watch_thread(const Copy *copy) {
  ask_for_round(copy, 1);
}

void copies_tell_of_thread_end(Process *process, Thread *thread) {
  for (const ToolThread *each = thread->tools; each; each = each->next) {
    Lock lock;
    if (!each->has_started || !process_lock(process, &lock))
      continue;
    KitFunction *callback = process_find_callback(process, each->tool, ON_THREAD_END);
    process_unlock(&lock);
    if (callback)
      callback();
  }
}

// The C library goes over the keys up to four times. Waiting lets the program's own destructors
// come first, and leaves the last round to a sanitizer.
void copy_on_thread_end(void *round) {
  enum { OUR_ROUND = 3 };
  const Copy *copy = own_pages()->copy;
  Process *process = copy->process;
  Thread *thread = process->witness->is_current ? thread_find(process) : NULL;
  if (!thread)
    return;
  thread->is_ending = true;
  if ((uintptr_t)round < OUR_ROUND) {
    ask_for_round(copy, (uintptr_t)round + 1);
    return;
  }
  services_before_thread_ends(process, thread);
  copies_tell_of_thread_end(process, thread);
  Lock lock;
  if (process_lock(process, &lock)) {
    services_end_thread(process, thread);
    thread_release(process, thread);
    process_unlock(&lock);
  }
}
