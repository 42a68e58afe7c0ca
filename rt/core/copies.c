#include "core/copies.h"

#include "core/detours.h"
#include "core/sampler.h"
#include "core/text.h"

static size_t padded(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static Process *search_notes(const char *notes, size_t size, size_t alignment) {
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
    at = padded(at + sizeof *note + note->n_namesz, alignment);
    if (note->n_type == KIT_VERSION && note->n_namesz == sizeof KIT_NOTE_NAME &&
        text_equals((const char *)(note + 1), KIT_NOTE_NAME)) {
      const Copy *copy =
          ((const KitPages *)((const char *)note + *(const int32_t *)(notes + at)))->copy;
      if (copy && !copy->has_stopped)
        return copy->process;
    }
    at = padded(at + note->n_descsz, alignment);
  }
  return NULL;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  Process **found = context;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr;
       !*found && segment != object->dlpi_phdr + object->dlpi_phnum; segment++)
    if (segment->p_type == PT_NOTE)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      *found = search_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                            segment->p_align == 8 ? 8 : 4);
  return *found != NULL;
}

Process *copies_find_process(void) {
  Process *found = NULL;
  if (imports()->dl_iterate_phdr)
    imports()->dl_iterate_phdr(search_object, &found);
  return found;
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

static void close_calls(const Process *process, Frames *frames) {
  // A signal handler may have left a hook for good.
  frames->hook_stack = 0;
  if (frames->track.generation != process->recording->generation || !frames->top ||
      !frames_begin_hook(frames))
    return;
  if (frames->kind < CALLS_SAMPLED || !frames->track.header->is_dormant)
    detour_suspend(frames);
  frames->top = &frames->root;
  frames_end_hook(frames);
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
  // pthread_exit leaves calls open.
  for (ToolThread *each = thread->tools; each; each = each->next)
    close_calls(process, &each->frames);
  copies_tell_of_thread_end(process, thread);
  Lock lock;
  if (process_lock(process, &lock)) {
    sampler_stop_thread(thread, process);
    thread_release(process, thread);
    process_unlock(&lock);
  }
}
