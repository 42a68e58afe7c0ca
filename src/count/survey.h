// Notes what the blocks and loops of a function do that matters to its counters.
#ifndef COUNT_SURVEY_H
#define COUNT_SURVEY_H

#include "count/placement.h"

// Fills in `is_busy`, and the notes on calls and waits.
void survey_function(Placement *placement);
// Whether a loop with this instruction may be waiting for another thread.
bool may_wait_on(LLVMValueRef instruction);

#endif
