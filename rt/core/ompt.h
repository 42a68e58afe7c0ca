// What the core and the OpenMP library know of each other.
#ifndef RT_CORE_OMPT_H
#define RT_CORE_OMPT_H

#include "core/process.h"

// From the OpenMP specification. Its header comes with the library, which need not be installed.
enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END = 4, ON_IMPLICIT_TASK = 7, ON_WAIT = 16 };
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, WAIT_TASKWAIT = 5, WAIT_TASKGROUP = 6 };

typedef union {
  uint64_t value;
  void *pointer;
} OmptData;

typedef void (*Function)(void);

typedef struct OpenMp {
  // The library reads these three.
  int (*initialize)(Function (*look_up)(const char *name), int device, OmptData *data);
  void (*finalize)(OmptData *data);
  OmptData data;
  int (*set_callback)(int event, Function callback);
  const Copy *copy;
} OpenMp;

// The copy's code may be about to go, so the library must not call it any more.
static inline void ompt_forget_copy(const Copy *copy) {
  static const uint8_t events[] = {ON_PARALLEL_BEGIN, ON_PARALLEL_END, ON_IMPLICIT_TASK, ON_WAIT};
  OpenMp *openmp = copy->process->openmp;
  if (!openmp || openmp->copy != copy)
    return;
  for (size_t i = 0; openmp->set_callback && i < sizeof events; i++)
    openmp->set_callback(events[i], NULL);
  openmp->finalize = NULL;
}

#endif
