#include "core/life.h"

#include "abi/clock.h"
#include "core/copies.h"
#include "core/entry.h"
#include "core/releases.h"
#include "core/results.h"
#include "core/services.h"
#include "core/tools.h"

static void open_pages(const Copy *copy) {
  copy->pages->epoch = copy->process->recording->generation;
  copy->pages->cache_salt = cache_salt(copy->pages->epoch);
  copy->pages->binding_mask = BINDING_BIT;
}

static void record_afresh(Process *process) {
  Thread *thread = thread_find(process);
  if (!process_begin_recording(process))
    return;
  tools_record_again(process);
  if (thread)
    thread_carry_over(process, thread);
  for (const Copy *copy = process->copies; copy; copy = copy->next) {
    tools_set_gate(copy);
    open_pages(copy);
  }
}

bool life_lock(Copy *copy, Lock *lock) {
  Process *process = copy->process;
  if (!process_lock(process, lock))
    return false;
  if (!process->witness->is_current)
    record_afresh(process);
  if (process->witness->is_current)
    return true;
  process_unlock(lock);
  return false;
}

// A child usually gets its store when it first runs instrumented code. The wiping is for kernels
// and emulators that do not do it.
static void after_fork_in_child(void) {
  Copy *copy = own_pages()->copy;
  if (!copy)
    return;
  Process *process = copy->process;
  if (process->witness->is_current && (uint64_t)SYSTEM(SYS_getpid) != process->identity.pid)
    *process->witness = (ForkWitness){0};
  if (!process->witness->is_current)
    copy->pages->cache_salt = copy->pages->epoch = copy->pages->binding_mask = 0;
  Lock lock;
  if (services_need_child(process) && life_lock(copy, &lock)) {
    process_unlock(&lock);
    services_start_copy(copy);
  }
}

static void at_quick_exit(void) {
  __instrumentor_core_before_ending(false);
}

static void ask_for_notices(Copy *copy) {
  const Imports *libc = imports();
  copy->has_thread_key = libc->tss_create(&copy->thread_key, copy_on_thread_end) == thrd_success;
  // Without the handle, the C library could not forget these when our library is unloaded.
  if (libc->__dso_handle && libc->__register_atfork)
    libc->__register_atfork(NULL, NULL, after_fork_in_child, *libc->__dso_handle);
  if (libc->__dso_handle && libc->__cxa_at_quick_exit)
    libc->__cxa_at_quick_exit(at_quick_exit, *libc->__dso_handle);
}

// Code that runs after the results were written gets a process of its own, which writes nothing.
Copy *life_own_copy(void) {
  KitPages *pages = own_pages();
  if (LIKELY(pages->copy))
    return pages->copy;
  Process *process = pages->has_ended ? NULL : copies_find_process();
  process = process ? process : process_create(!pages->has_ended);
  Copy *copy =
      process ? heap_allocate(&process->heap, sizeof *copy + services_room_in_copy()) : NULL;
  if (!copy)
    return NULL;
  *copy = (Copy){.process = process, .pages = pages, .is_permanent = copies_is_in_executable()};
  copy->is_stopping = pages->has_ended;
  process->must_outlive_copies |= copy->is_permanent;
  Lock lock;
  if (!life_lock(copy, &lock))
    return NULL;
  copy->next = process->copies;
  process->copies = pages->copy = copy;
  process->copy_count++;
  services_add_copy(copy);
  SYSTEM(SYS_madvise, &pages->binding_mask, KIT_PAGE_SIZE, MADV_WIPEONFORK);
  open_pages(copy);
  process_unlock(&lock);
  if (!pages->has_ended)
    ask_for_notices(copy);
  system_go_silent(process->reserve);
  return copy;
}

// glibc sets it only after the first constructors, to the same.
void life_set_environment(char **environment) {
  if (!*imports()->__environ && imports()->__register_atfork)
    *imports()->__environ = environment;
}

void __instrumentor_core_start_preloaded(char **environment, bool has_sanitizer) {
  life_set_environment(environment);
  Copy *copy = life_own_copy();
  if (!copy)
    return;
  copy->is_permanent = copy->process->must_outlive_copies = copy->process->is_preloaded = true;
  copy->process->has_sanitizer = has_sanitizer;
}

void life_add_tool(Copy *copy, const KitTool *kit) {
  Process *process = copy->process;
  Lock lock;
  if (__atomic_load_n(kit->handle, __ATOMIC_ACQUIRE) || !life_lock(copy, &lock))
    return;
  ToolUse *use = *kit->handle ? NULL : heap_allocate(&process->heap, sizeof *use);
  Tool *tool = use ? tool_register(process, kit) : NULL;
  bool is_first = tool && !copy->pages->has_ended && ++*kit->users == 1;
  if (is_first) {
    settings_apply(&process->settings, kit->settings, &process->log);
    process->must_outlive_copies |= kit->settings != NULL;
  }
  if (tool) {
    *use = (ToolUse){copy->tools, kit};
    copy->tools = use;
    process->has_hooks |= kit->has_hooks != 0;
    __atomic_store_n(kit->handle, tool, __ATOMIC_RELEASE);
    tools_set_gate(copy);
  }
  process_unlock(&lock);
  if (is_first && kit->callbacks[ON_PROCESS_START])
    kit->callbacks[ON_PROCESS_START]();
}

static void note_mixed_code(Tool *tool) {
  tool->saw_mixed_code = true;
  if (tool->record)
    tool->record->saw_mixed_code = true;
}

void __instrumentor_core_add_module(const KitModule *module) {
  Copy *copy = life_own_copy();
  for (const KitTool *const *kit = module->tools; copy && *kit; kit++) {
    life_add_tool(copy, *kit);
    if (module->is_mixed && *(*kit)->handle)
      note_mixed_code(*(*kit)->handle);
  }
  // Even a module that never runs has lines to list.
  Lock lock;
  if (copy && module->table && life_lock(copy, &lock)) {
    copy->process->modules += table_hash(module->table);
    module_register(copy->process, module->table, module->table_size, module->counter_count);
    process_unlock(&lock);
  }
  if (!copy)
    return;
  copy->process->has_early_code |= module->is_early != 0;
  services_start_copy(copy);
  services_enter_module(module);
}

static void warn_of_unused_settings(Process *process) {
  unsigned services = 0;
  for (const Tool *tool = process->tools; tool; tool = tool->next)
    services |= tool->shape->services;
  if (process->is_forked_child)
    return;
  settings_warn_of_unused(&process->settings, shape_text(process->tools->shape, SHAPE_NAME),
                          services, &process->log);
}

// A shared store is the result. It needs only to know how long the open calls have lasted.
static void leave_shared_store(Process *process) {
  const Store *store = &process->recording->store;
  const Thread *thread = thread_find(process);
  for (const ToolThread *each = thread ? thread->tools : NULL; each; each = each->next)
    if (each->track.generation == process->recording->generation)
      each->track.record->end_ticks = clock_ticks();
  log_message(&process->log, LOG_INFO, "added to %s/%s", process->folder.path, store->name);
}

static bool is_alone(const Process *process) {
  return process->recording->thread_count == (thread_find(process) != NULL);
}

static bool lock_own_recording(Process *process, Lock *lock) {
  return process_is_own(process) && process_lock(process, lock);
}

// If the program may go on, other threads could record what the results lack, so the store stays.
static void write_results(Process *process, bool may_go_on) {
  if (!process->is_enabled || !process->tools || !process->recording->has_store ||
      process->is_retired)
    return;
  warn_of_unused_settings(process);
  services_before_results(process);
  process_calibrate(process);
  threads_note_names(process);
  if (process->recording->store.is_shared) {
    leave_shared_store(process);
  } else if (results_write(process) &&
             (!may_go_on || (is_alone(process) && !services_need_store_kept(process)))) {
    results_remove_store(process);
    process->is_retired = true;
  }
}

void __instrumentor_core_before_ending(bool may_return) {
  Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy)
    services_before_ending(copy->process);
  if (copy && lock_own_recording(copy->process, &lock)) {
    write_results(copy->process, may_return);
    process_unlock(&lock);
  }
}

void __instrumentor_core_after_ending(void) {
  Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy && copy->process->is_retired && copy->process->copies &&
      lock_own_recording(copy->process, &lock)) {
    record_afresh(copy->process);
    process_unlock(&lock);
    services_after_failed_ending(copy->process);
  }
}

// A program that is not instrumented itself may load and unload one library any number of times.
static void give_everything_back(Copy *copy, Lock *lock) {
  Process *process = copy->process;
  Thread *thread = thread_find(process);
  if (thread) {
    services_end_thread(process, thread);
    thread_unbind(process, thread, copy);
  }
  for (const ToolUse *use = copy->tools; use; use = use->next)
    *use->kit->handle = NULL;
  copy->pages->copy = NULL;
  process_unlock(lock);
  store_unmap(&process->recording->store);
  system_unmap(process->witness, KIT_PAGE_SIZE);
  heap_destroy(&process->heap);
  system_release_reserve();
}

static void run_last_callbacks(Copy *copy) {
  Process *process = copy->process;
  Thread *thread = thread_find(process);
  if (thread && process->copies == copy && !copy->next)
    copies_tell_of_thread_end(process, thread);
  for (const ToolUse *use = copy->tools; use; use = use->next)
    if (--*use->kit->users == 0 && use->kit->callbacks[ON_PROCESS_END])
      use->kit->callbacks[ON_PROCESS_END]();
}

// The threads that only an allocator has brought here have left our code by now.
static bool can_give_everything_back(const Process *process) {
  return process->copy_count == 1 && (is_alone(process) || !process->has_hooks) &&
         !process->must_outlive_copies;
}

// A sanitizer does not pass on the argument of a handler that has no owner.
static void stop(void *unused) {
  (void)unused;
  Copy *copy = own_pages()->copy;
  Process *process = copy->process;
  services_before_tools_end(copy);
  run_last_callbacks(copy);
  if (process->is_enabled)
    releases_look_for_others(process);
  services_before_copy_ends(copy);
  copy->pages->has_ended = true;
  if (copy->has_thread_key)
    imports()->tss_delete(copy->thread_key);
  Lock lock;
  if (!process_lock(process, &lock))
    return;
  copy->has_stopped = true;
  Copy **link = &process->copies;
  while (*link != copy)
    link = &(*link)->next;
  *link = copy->next;
  services_end_copy(copy);
  if (process->witness->is_current)
    tools_change_salt(process);
  const Copy *heir = process->witness->is_current ? process->copies : NULL;
  bool is_last = !process->copies && process_is_own(process);
  if (is_last) {
    write_results(process, false);
    process->is_enabled = false;
    for (Tool *tool = process->tools; tool; tool = tool->next)
      file_release(&tool->stream);
    file_release(&process->folder.held);
    file_release(&process->recording->store.file);
  }
  if (is_last && can_give_everything_back(process)) {
    give_everything_back(copy, &lock);
    return;
  }
  process_unlock(&lock);
  services_after_copy_ends(copy);
  if (heir)
    services_start_copy(heir);
}

// The executable's destructors come before those of libraries. glibc runs what they register for
// `exit` after them all, and musl never.
void __instrumentor_core_stop(void) {
  Copy *copy = own_pages()->copy;
  if (!copy || copy->is_stopping)
    return;
  copy->is_stopping = true;
  bool is_glibc = imports()->__register_atfork;
  if (!copy->is_permanent || !services_outlast_libraries(copy->process) || !is_glibc ||
      imports()->__cxa_atexit(stop, NULL, NULL) != 0)
    stop(NULL);
}
