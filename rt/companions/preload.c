// With a tool, this makes the library that `instrumentor run` preloads. A program that was not
// rewritten has no hooks to tell of its threads and endings, so these functions stand in front of
// the C library's. FOR_TIME says that the tool takes samples.
#include "abi/allocators.h"
#include "abi/kit.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

#define CORE(name) __asm__(CORE_SYMBOL_PREFIX "core_" #name) __attribute__((visibility("hidden")))
#define OPTIONAL __attribute__((weak, visibility("hidden")))

// See core/entry.h.
void start_preloaded(char **environment, bool has_sanitizer) CORE(start_preloaded);
void start_early(const KitTool *const *tools, const KitTool *const *end, char **environment,
                 bool has_wrapped_all) CORE(start_early);
void enter_thread(void) CORE(enter_thread);
bool is_watcher(const void *argument) CORE(is_watcher);
void before_ending(bool may_return) CORE(before_ending);
void after_ending(void) CORE(after_ending);
void before_signal_stack(size_t size) CORE(before_signal_stack);
void after_cancel(void) CORE(after_cancel);
void after_masking(void) CORE(after_masking);
OPTIONAL extern const KitTool *const first_tool[] __asm__("__start_" KIT_EARLY_SECTION);
OPTIONAL extern const KitTool *const end_of_tools[] __asm__("__stop_" KIT_EARLY_SECTION);

// clang-format off
#define WRAPPED(ROW) \
  ROW(_exit) ROW(daemon) ROW(execv) ROW(execve) ROW(execveat) ROW(execvp) ROW(execvpe) ROW(fexecve) \
  ROW(pthread_cancel) ROW(pthread_create) ROW(pthread_sigmask) ROW(sigaltstack) ROW(sigprocmask) \
  ROW(thrd_create)
// clang-format on

// An older C library does not declare it.
// NOLINTNEXTLINE(readability-redundant-declaration)
int execveat(int folder, const char *path, char *const words[], char *const environment[],
             int flags);

#define MEMBER(name) __typeof__(name) *name;
static struct {
  WRAPPED(MEMBER)
} next;

// All are found at the start, since dlsym may allocate, and is not safe after vfork. Another
// library may start before this one, though.
static void find_next(void) {
#define FIND(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
  WRAPPED(FIND)
}

#define NEXT(name) (next.name ? next.name : (find_next(), next.name))

__attribute__((weak)) void __asan_init(void);
__attribute__((weak)) void __hwasan_init(void);
__attribute__((weak)) void __lsan_init(void);
__attribute__((weak)) void __msan_init(void);
__attribute__((weak)) void __tsan_init(void);

// We start before it would, and the functions that it stands in for do not work until it has.
static bool start_sanitizer(void) {
  void (*const starters[])(void) = {__asan_init, __hwasan_init, __msan_init, __tsan_init,
                                    __lsan_init};
  for (size_t i = 0; i < sizeof starters / sizeof *starters; i++)
    if (starters[i]) {
      starters[i]();
      return true;
    }
  return false;
}

static void __instrumentor_start(int count, char **words, char **environment) {
  (void)count, (void)words;
  bool has_sanitizer = start_sanitizer();
  find_next();
  start_preloaded(environment, has_sanitizer);
  start_early(first_tool, end_of_tools, environment, false);
  if (FOR_TIME)
    pthread_atfork(NULL, NULL, enter_thread);
}

typedef void Starter(int count, char **words, char **environment);
__attribute__((used, section(".init_array.00000"))) static Starter *const before_tool =
    __instrumentor_start;

// The names of the parameters are not the C library's, which are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void _exit(int status) {
  before_ending(false);
  NEXT(_exit)(status);
  __builtin_unreachable();
}

void _Exit(int status) {
  _exit(status);
}

// The call has failed, or is that of daemon in the child.
static int go_on(int result) {
  int error = errno;
  after_ending();
  if (FOR_TIME)
    enter_thread();
  errno = error;
  return result;
}

#define END_IN(name, ...) (before_ending(true), go_on(NEXT(name)(__VA_ARGS__)))

int daemon(int keeps_folder, int keeps_files) {
  return END_IN(daemon, keeps_folder, keeps_files);
}

int execv(const char *path, char *const words[]) {
  return END_IN(execv, path, words);
}

int execve(const char *path, char *const words[], char *const environment[]) {
  return END_IN(execve, path, words, environment);
}

int execveat(int folder, const char *path, char *const words[], char *const environment[],
             int flags) {
  return END_IN(execveat, folder, path, words, environment, flags);
}

int execvp(const char *name, char *const words[]) {
  return END_IN(execvp, name, words);
}

int execvpe(const char *name, char *const words[], char *const environment[]) {
  return END_IN(execvpe, name, words, environment);
}

int fexecve(int file, char *const words[], char *const environment[]) {
  return END_IN(fexecve, file, words, environment);
}

typedef int Exec(const char *path, char *const words[], char *const environment[]);

static int exec_list(Exec *exec, const char *path, const char *first, va_list *rest,
                     bool has_environment) {
  va_list counted;
  va_copy(counted, *rest);
  size_t count = 1;
  for (const char *word = first; word; word = va_arg(counted, const char *))
    count++;
  va_end(counted);
  char *words[count];
  for (size_t i = 0; i < count; i++)
    words[i] = i ? va_arg(*rest, char *) : (char *)first;
  return exec(path, words, has_environment ? va_arg(*rest, char **) : environ);
}

#define DEFINE_EXEC_OF_LIST(name, exec, has_environment)                                           \
  int name(const char *path, const char *first, ...) {                                             \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = exec_list(exec, path, first, &rest, has_environment);                             \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }

DEFINE_EXEC_OF_LIST(execl, execve, false)
DEFINE_EXEC_OF_LIST(execle, execve, true)
DEFINE_EXEC_OF_LIST(execlp, execvpe, false)

#if FOR_TIME
// What a new thread is to run. They are not from malloc, where heap would count them.
typedef struct {
  bool is_taken;
  union {
    void *(*of_posix)(void *);
    int (*of_c)(void *);
  };
  void *argument;
} Launch;

static Launch *take_launch(Launch wanted) {
  enum { COUNT = 256 };
  static Launch launches[COUNT];
  for (;; sched_yield())
    for (Launch *launch = launches; launch != launches + COUNT; launch++)
      if (!__atomic_test_and_set(&launch->is_taken, __ATOMIC_ACQUIRE)) {
        launch->of_posix = wanted.of_posix;
        launch->argument = wanted.argument;
        return launch;
      }
}

static void give_back(Launch *launch) {
  __atomic_clear(&launch->is_taken, __ATOMIC_RELEASE);
}

static Launch __instrumentor_begin_thread(Launch *launch) {
  Launch copy = {.of_posix = launch->of_posix, launch->argument};
  give_back(launch);
  if (!is_watcher(copy.argument))
    enter_thread();
  return copy;
}

// These two leave no frame on the thread's stack.
static void *__instrumentor_run_posix_thread(void *launch) {
  Launch own = __instrumentor_begin_thread(launch);
  __attribute__((musttail)) return own.of_posix(own.argument);
}

static int __instrumentor_run_c_thread(void *launch) {
  Launch own = __instrumentor_begin_thread(launch);
  __attribute__((musttail)) return own.of_c(own.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
  Launch *launch = take_launch((Launch){.of_posix = function, argument});
  int error = NEXT(pthread_create)(thread, attributes, __instrumentor_run_posix_thread, launch);
  if (error)
    give_back(launch);
  return error;
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
  Launch *launch = take_launch((Launch){.of_c = function, argument});
  int outcome = NEXT(thrd_create)(thread, __instrumentor_run_c_thread, launch);
  if (outcome != thrd_success)
    give_back(launch);
  return outcome;
}

// See signals.c.
int sigaltstack(const stack_t *stack, stack_t *old) {
  if (stack && !(stack->ss_flags & SS_DISABLE))
    before_signal_stack(stack->ss_size);
  return NEXT(sigaltstack)(stack, old);
}

int pthread_cancel(pthread_t thread) {
  int error = NEXT(pthread_cancel)(thread);
  after_cancel();
  return error;
}

int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old) {
  int error = NEXT(pthread_sigmask)(how, signals, old);
  after_masking();
  return error;
}

int sigprocmask(int how, const sigset_t *signals, sigset_t *old) {
  int result = NEXT(sigprocmask)(how, signals, old);
  after_masking();
  return result;
}
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
