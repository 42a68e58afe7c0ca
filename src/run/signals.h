// While a child runs in our place, it gets our signals, and we stop when it does.
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include "run/bystander.h"

typedef struct {
  // As `wait` gives it.
  int status;
  // We were asked to end, whatever the child has made of that.
  bool was_interrupted;
} Ending;

// All signals must be blocked, and the bystander must have started before the child.
Ending signals_relay(pid_t child, Bystander *bystander);

#endif
