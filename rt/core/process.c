#include "core/process.h"

#include "abi/clock.h"
#include "abi/hash.h"
#include "core/dynamic.h"
#include "core/services.h"
#include "core/text.h"

#include <linux/futex.h>
#include <signal.h>

// The C library's pointer is still null in a program's .preinit_array.
static char **read_initial_environment(Heap *heap) {
  long length;
  char *text = file_read(heap, "/proc/self/environ", &length);
  char **variables = text ? heap_allocate(heap, ((size_t)length + 1) * sizeof *variables) : NULL;
  for (char **next = variables, *each = text; next && each < text + length;
       each += strlen(each) + 1)
    *next++ = each;
  return variables;
}

static uint64_t hash_file(uint64_t hash, Heap *heap, const char *path) {
  long length;
  char *contents = file_read(heap, path, &length);
  hash = contents ? hash_string(hash, contents) : hash;
  heap_free(heap, contents);
  return hash;
}

// In clock ticks since boot, which an exec keeps and a reused process id does not. 0 if unknown.
static uint64_t read_start_time(Heap *heap) {
  enum { FIELDS_AFTER_NAME = 20 };
  long length;
  char *status = file_read(heap, "/proc/self/stat", &length);
  const char *field = status ? status + length : NULL;
  uint64_t time = 0;
  while (field != status && *field != ')')
    field--;
  for (int i = 0; field && *field && i < FIELDS_AFTER_NAME; i++)
    field += text_span_until(field, " ") + 1;
  if (field)
    text_scan_number(&field, &time);
  heap_free(heap, status);
  return time;
}

// A JSON reader may keep a number in a double.
#define EXACT_LIMIT (UINT64_C(1) << 53)

static void identify(Process *process) {
  Heap *heap = &process->heap;
  uint64_t machine = hash_file(HASH_SEED, heap, "/proc/sys/kernel/random/boot_id");
  ProcessIdentity identity = {.pid = (uint64_t)SYSTEM(SYS_getpid),
                              .started = read_start_time(heap),
                              .rank = process->settings.rank};
  uint64_t run =
      hash_number(hash_number(machine, identity.pid), file_id(AT_FDCWD, "/proc/self/ns/pid").inode);
  identity.run =
      hash_number(run, identity.started ? identity.started : system_nanoseconds()) % EXACT_LIMIT;
  // A forked child's parent may be gone by now.
  process->parent_pid =
      (uint32_t)(process->identity.pid ? process->identity.pid : (uint64_t)SYSTEM(SYS_getppid));
  process->identity = identity;

  FileStatus program = file_status(AT_FDCWD, "/proc/self/exe");
  process->program =
      hash_number(hash_number(hash_number(machine, program.size), program.modified_seconds),
                  program.modified_nanoseconds);
}

void signals_hold_off(Lock *lock) {
  // The kernel kills a thread that has blocked a signal which its own instruction raises.
  static const uint8_t raised_by_code[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
  uint64_t blocked = UINT64_MAX;
  for (size_t i = 0; i < sizeof raised_by_code; i++)
    blocked &= ~(UINT64_C(1) << (raised_by_code[i] - 1));
  SYSTEM(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &lock->signal_mask, sizeof blocked);
}

void signals_let_in(const Lock *lock) {
  SYSTEM(SYS_rt_sigprocmask, SIG_SETMASK, &lock->signal_mask, NULL, sizeof lock->signal_mask);
}

static void load_settings(Process *process, bool is_enabled) {
  char *none = NULL, **environment = *imports()->__environ;
  environment = environment ? environment : read_initial_environment(&process->heap);
  // Whoever starts a set-uid program must not choose what it reads and writes.
  if (!environment || !is_enabled || auxiliary_value(AT_SECURE))
    environment = &none;
  Lock lock;
  signals_hold_off(&lock);
  Settings *settings = &process->settings;
  settings_load(settings, environment, &process->heap, &process->log);
  if (settings->numbers[SETTING_MERGE] && settings->numbers[SETTING_ATTACH]) {
    log_message(&process->log, LOG_WARN,
                SETTING_PREFIX "MERGE is ignored, since each window of " SETTING_PREFIX
                               "ATTACH has its own file");
    settings->numbers[SETTING_MERGE] = false;
  }
  if (settings->numbers[SETTING_FILL_POLICY] == FILL_STREAM && settings->numbers[SETTING_ATTACH]) {
    log_message(&process->log, LOG_WARN,
                SETTING_PREFIX "FILL_POLICY=stream is ignored, since each window of " SETTING_PREFIX
                               "ATTACH is one file");
    settings->numbers[SETTING_FILL_POLICY] = FILL_DISCARD;
  }
  signals_let_in(&lock);
  process->is_enabled = is_enabled && settings->numbers[SETTING_ENABLED] &&
                        settings->numbers[SETTING_RANK_FILTER_OUTPUT];
}

// The first object is the executable, and its notes hold its build id.
static int inspect_executable(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  Process *process = context;
  FOR_EACH_SEGMENT (segment, object) {
    uint64_t hash = hash_number(process->build, segment->p_filesz);
    const void *bytes =
        (const void *)(object->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
    process->build = hash_bytes(hash, bytes, segment->p_type == PT_NOTE ? segment->p_memsz : 0);
  }
  return true;
}

Process *process_create(bool is_enabled) {
  Heap heap = {0};
  Process *process = heap_allocate(&heap, sizeof *process);
  ForkWitness *witness = system_map_memory(NULL, KIT_PAGE_SIZE);
  if (!process || !witness)
    return NULL;
  SYSTEM(SYS_madvise, witness, KIT_PAGE_SIZE, MADV_WIPEONFORK);
  process->heap = heap;
  process->witness = witness;
  process->start_ticks = clock_ticks();
  load_settings(process, is_enabled);
  imports()->dl_iterate_phdr(inspect_executable, process);
  process->build %= EXACT_LIMIT;
  process->folder.path =
      path_absolute(&process->heap, process->settings.texts[SETTING_OUTPUT_PATH]);
  process->folder.root = file_id(AT_FDCWD, "/");
  if (is_enabled && !process->is_enabled)
    process->reserve = system_create_reserve();
  return process->folder.path && services_create(process) && process_begin_recording(process)
             ? process
             : NULL;
}

bool process_begin_recording(Process *process) {
  Recording *old = process->recording,
            *recording = heap_allocate(&process->heap, sizeof *recording);
  if (!recording)
    return false;
  if (old)
    store_abandon(&old->store);
  recording->store.folder = &process->folder;
  recording->store.log = &process->log;
  recording->generation = old ? old->generation + 1 : 1;
  recording->origin_ns = system_nanoseconds();
  recording->origin_ticks = clock_ticks();
  process->salt = hash_number(process->salt, recording->origin_ticks);
  if (!process->witness->is_current) {
    process->is_forked_child = old;
    process->ancestors_modules = process->modules;
    identify(process);
  }
  process->recording = recording;
  process->is_retired = false;
  process->witness->is_current = true;
  return true;
}

static void release(const Lock *lock) {
  ForkWitness *witness = lock->process->witness;
  __atomic_store_n(&witness->lock_holder, 0, __ATOMIC_SEQ_CST);
  if (__atomic_load_n(&witness->lock_waiters, __ATOMIC_SEQ_CST))
    SYSTEM(SYS_futex, &witness->lock_holder, FUTEX_WAKE_PRIVATE, 1);
  signals_let_in(lock);
}

bool process_lock(Process *process, Lock *lock) {
  ForkWitness *witness = process->witness;
  uintptr_t self = thread_pointer(), holder = 0;
  lock->process = process;
  signals_hold_off(lock);
  for (; !__atomic_compare_exchange_n(&witness->lock_holder, &holder, self, false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST);
       holder = 0) {
    if (holder == self) {
      signals_let_in(lock);
      return false;
    }
    __atomic_fetch_add(&witness->lock_waiters, 1, __ATOMIC_SEQ_CST);
    // The kernel compares the low half of the holder. A silent core cannot wait, and so spins.
    SYSTEM(SYS_futex, &witness->lock_holder, FUTEX_WAIT_PRIVATE, (uint32_t)holder, NULL);
    __atomic_fetch_sub(&witness->lock_waiters, 1, __ATOMIC_SEQ_CST);
  }
  if (!witness->is_current || store_begin_changes(&process->recording->store))
    return true;
  release(lock);
  return false;
}

void process_unlock(Lock *lock) {
  if (lock->process->witness->is_current)
    store_end_changes(&lock->process->recording->store);
  release(lock);
}

bool process_is_own(const Process *process) {
  return process->witness->is_current &&
         (system_is_silent() || (uint64_t)SYSTEM(SYS_getpid) == process->identity.pid);
}

KitFunction *process_find_callback(const Process *process, const Tool *tool, KitCallback which) {
  for (const Copy *copy = process->copies; copy; copy = copy->next)
    for (const ToolUse *use = copy->tools; use; use = use->next)
      if (*use->kit->handle == tool && use->kit->callbacks[which])
        return use->kit->callbacks[which];
  return NULL;
}

void process_calibrate(Process *process) {
  const Recording *recording = process->recording;
  uint64_t nanoseconds = system_nanoseconds() - recording->origin_ns;
  clock_calibrate(store_header(&recording->store.view), nanoseconds,
                  clock_ticks() - recording->origin_ticks);
}
