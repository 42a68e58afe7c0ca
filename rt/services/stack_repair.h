// Whatever changes a thread's open calls, other than a plain call or return: longjmp, exceptions,
// fibers, fork, and regions that do not nest with calls.
// Unless it says otherwise, all of this is for within a hook.
#ifndef RT_SERVICES_STACK_REPAIR_H
#define RT_SERVICES_STACK_REPAIR_H

#include "services/frames.h"

// The call of the memo returns, though it is not the top. Regions that it began stay open.
void repair_leave(Frames *frames, Memo memo);
// Makes the memo's path the running one. It may be another thread's, and no call is counted again.
void repair_resume(Frames *frames, Memo memo);
// Leaves no call open, and returns the memo to resume them with.
Memo repair_suspend(Frames *frames);
// An exception has left these.
void repair_leave_libraries(Frames *frames);
// Ends the innermost region of this label, or with none of this category. False if there is none.
bool repair_end_region(Frames *frames, const struct instrumentor_site *label, int32_t category);

// These two are for outside a hook.
// The thread ends.
void repair_close_calls(Frames *frames);
// The track is a new one. The open calls go on in it.
void repair_change_track(Frames *frames);

#endif
