// A signal does not say whether it was sent to us alone, or to our whole process group. So an idle
// process of that group stands by, and its death tells.
#ifndef RUN_BYSTANDER_H
#define RUN_BYSTANDER_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  // Not positive if there is none.
  pid_t pid;
} Bystander;

Bystander bystander_start(void);
// Waits a moment for the signal, which we have just got. A new process replaces one that has died.
bool bystander_has_got(Bystander *bystander, int number);
void bystander_stop(Bystander *bystander);

#endif
