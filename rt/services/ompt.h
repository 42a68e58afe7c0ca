// OMPT, the OpenMP library's interface for tools. The library takes only one tool, so the core
// starts the one that it would have taken, such as Archer, and passes every event on to that.
#ifndef RT_SERVICES_OMPT_H
#define RT_SERVICES_OMPT_H

#include "services/state.h"

// From the OpenMP specification. Its header comes with the library, which need not be installed.
enum {
  ON_PARALLEL_BEGIN = 3,
  ON_PARALLEL_END = 4,
  ON_TASK_SCHEDULE = 6,
  ON_IMPLICIT_TASK = 7,
  ON_WAIT = 16
};
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, WAIT_TASKWAIT = 5, WAIT_TASKGROUP = 6 };
enum { TASK_YIELDS = 2, TASK_SWITCHES = 7, PARALLEL_LEAGUE = 0x40000000 };

typedef union {
  uint64_t value;
  void *pointer;
} OmptData;

typedef void (*Function)(void);
typedef Function OmptLookUp(const char *name);

typedef struct {
  int (*initialize)(OmptLookUp *look_up, int device, OmptData *data);
  void (*finalize)(OmptData *data);
  OmptData data;
} OmptTool;

enum { OMPT_EVENT_LIMIT = 64 };

typedef struct OpenMp {
  OmptTool ours;
  // Null if there is no other tool.
  OmptTool *other;
  // By event. Those of the other tool are all here, and the library has them where we have none.
  Function callbacks[OMPT_EVENT_LIMIT], other_callbacks[OMPT_EVENT_LIMIT];
  OmptLookUp *look_up;
  int (*set_callback)(int event, Function callback);
  int (*get_task_info)(int level, int *flags, OmptData **task, void *frame, OmptData **parallel,
                       int *index);
  const Copy *copy;
  // From the address of a task's data to the team that the task has started, and from a thread
  // pointer to the innermost team that the thread has started. The data is the other tool's.
  Map teams_of_tasks, teams_of_threads;
  // From thread pointers; see openmp_tasks.c.
  Map waits_of_threads;
} OpenMp;

// The tool that the library finds next in the process, or null.
OmptTool *ompt_start_next(unsigned version, const char *runtime);
// The one that it would load, having found none there; or null.
OmptTool *ompt_start_loaded(Heap *heap, unsigned version, const char *runtime);
// Fills in `ours`, for the library to call.
void ompt_prepare(OpenMp *openmp);
// The copy's code may be about to go, so the library must not call it any more.
void ompt_forget_copy(const Copy *copy);

static inline OpenMp *own_openmp(void) {
  return own_pages()->copy->process->services->openmp;
}

static inline Heap *own_heap(void) {
  return &own_pages()->copy->process->heap;
}

// Calls what the other tool has for the event, which is of the same type as `ours`.
#define OMPT_PASS_ON(event, ours, ...)                                                             \
  do {                                                                                             \
    __typeof__(ours) *theirs = (__typeof__(ours) *)own_openmp()->other_callbacks[event];           \
    if (theirs)                                                                                    \
      theirs(__VA_ARGS__);                                                                         \
  } while (false)

#endif
