// A signal does not say whether it was sent to us alone, or to our whole process group. So an idle
// process of that group stands by, and is asked whether it has got the signal too.
#ifndef RUN_BYSTANDER_H
#define RUN_BYSTANDER_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  // Not positive if there is none.
  pid_t pid;
  int socket;
} Bystander;

// All signals must be blocked.
Bystander bystander_start(void);
// It waits that long for the signal, and then forgets it.
bool bystander_has_got(Bystander *bystander, int number, int patience_ms);
void bystander_stop(Bystander *bystander);

#endif
