#include "services/waits.h"

#include "core/text.h"
#include "services/regions.h"
#include "services/samples.h"

// Each open takes the lowest free descriptor for a moment, which the program may be counting on. So
// the watcher opens a file only if the program has closed it.
static int keep_open(HeldFile *file, const char *path) {
  if (!file_is_held(file)) {
    int descriptor = file_move_aside(system_open(AT_FDCWD, path, O_RDONLY));
    *file = (HeldFile){descriptor, descriptor < 0 ? (FileId){0} : file_id(descriptor, "")};
  }
  return file->descriptor;
}

static int open_wait_file(const Thread *thread) {
  char path[sizeof "/proc/self/task/4294967295/syscall"];
  text_format(path, sizeof path, "/proc/self/task/%u/syscall", thread->id);
  return keep_open(&thread_services(thread)->wait_file, path);
}

static int open_memory(Process *process) {
  return keep_open(&process->services->memory_file, "/proc/self/mem");
}

// What a forked child has inherited shows its parent.
void waits_prepare_thread(Thread *thread, Process *process) {
  if (process_setting(process, SETTING_SAMPLING_TIMER) != TIMER_REALTIME)
    return;
  if (process->services->accounted_pid != process->identity.pid)
    file_release(&process->services->memory_file);
  file_release(&thread_services(thread)->wait_file);
  open_wait_file(thread);
  open_memory(process);
}

// The kernel's line ends in the stack pointer and the pc, unless it says "running".
Registers waits_parse_registers(const char *line) {
  Registers registers = {.lacks_fp = true};
  while (*(line += text_span_until(line, "x"))) {
    registers.sp = registers.pc;
    registers.pc = text_hexadecimal(++line);
  }
  return registers;
}

static bool read_registers(const Thread *thread, Registers *registers) {
  char text[LONGEST_NAME];
  long length = system_read_at(open_wait_file(thread), text, sizeof text - 1, 0);
  text[length > 0 ? length : 0] = '\0';
  *registers = waits_parse_registers(text);
  return registers->sp;
}

// A guess may be the return address of a call that has ended, and then seldom leads to the start.
static void read_guessed_stack(Stack *stack, const Unwinder *start) {
  enum { MOST_GUESSES = 8 };
  uintptr_t last_guess = 0;
  for (int i = 0; i < MOST_GUESSES; i++) {
    Unwinder unwinder = *start;
    unwinder.guess = last_guess;
    stack_read(stack, &unwinder, NULL);
    if (unwinder.is_complete || !unwinder.has_ended || !unwinder.guess)
      return;
    if (unwinder.guess == last_guess)
      break;
    last_guess = unwinder.guess;
  }
  Unwinder first = *start;
  stack_read(stack, &first, NULL);
}

// Null if the thread is not waiting, or has run since it had that much CPU time.
static const Path *find_wait(const Thread *thread, Process *process, Stack *stack,
                             uint64_t cpu_ns) {
  Unwinder unwinder = {.process = process};
  if (!read_registers(thread, &unwinder.registers))
    return NULL;
  PeekWindow window = {.descriptor = open_memory(process)};
  unwinder.peeker.window = &window;
  // The pc lies after the system call.
  unwinder.is_after_call = true;
  read_guessed_stack(stack, &unwinder);
  return regions_insert(thread, process, stack) && thread_cpu_ns(thread->id) == cpu_ns
             ? path_of_stack(process, stack)
             : NULL;
}

// For a thread that waits for a processor. At a barrier it may give that up again and again, and so
// never run long enough for a sample.
static const Path *likeliest_path(const Thread *thread, Process *process, Stack *room) {
  const Path *wait = regions_wait_path(thread, process, room),
             *last = __atomic_load_n(&thread_services(thread)->last_path, __ATOMIC_ACQUIRE);
  return wait ? wait : last ? last : thread_services(thread)->first_path;
}

// Short waits that no look has found go to the next that one does.
static void place_wait(Thread *thread, Process *process, Stack *room, uint64_t cpu_ns,
                       uint64_t nanoseconds) {
  ThreadServices *watched = thread_services(thread);
  bool has_run = cpu_ns != watched->seen_cpu_ns;
  watched->seen_cpu_ns = cpu_ns;
  watched->waiting_at = has_run || regions_are_idle(thread) ? NULL : watched->waiting_at;
  if (regions_are_idle(thread) || !nanoseconds)
    return;
  if (!watched->waiting_at)
    watched->waiting_at = find_wait(thread, process, room, cpu_ns);
  // Waits that are never found must not pile up, to swell some later wait.
  enum { MOST_UNPLACED_PERIODS = 16 };
  if (!watched->waiting_at && has_run &&
      watched->unplaced_ns < MOST_UNPLACED_PERIODS * watched->timers.period_ns) {
    watched->unplaced_ns += nanoseconds;
    return;
  }
  samples_add_wait(thread, SAMPLES_STACK,
                   watched->waiting_at ? watched->waiting_at
                                       : likeliest_path(thread, process, room),
                   nanoseconds + watched->unplaced_ns);
  watched->unplaced_ns = 0;
}

// A thread has waited for as long as its CPU time has fallen behind the clock.
void waits_account(Thread *thread, Process *process, Stack *room) {
  ThreadServices *watched = thread_services(thread);
  uint64_t now = system_nanoseconds(),
           cpu_ns = __atomic_load_n(&watched->timers.is_running, __ATOMIC_ACQUIRE)
                        ? thread_cpu_ns(thread->id)
                        : 0;
  if (!cpu_ns)
    return;
  uint64_t waited = now - cpu_ns > watched->watched_ns + watched->timers.period_ns / 2
                        ? now - cpu_ns - watched->watched_ns
                        : 0;
  watched->watched_ns += waited;
  if (waited)
    samples_add_wait(thread, SAMPLES_FRAMES, NULL, waited);
  if (room)
    place_wait(thread, process, room, cpu_ns, waited);
}
