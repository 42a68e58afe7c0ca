// The lines that the calls of a path come from. They are a list under its row, and no part of the
// path: a recursion that calls itself twice would otherwise have a path for every call.
#ifndef RT_SERVICES_CALL_LINES_H
#define RT_SERVICES_CALL_LINES_H

#include "services/frames.h"

// Notes the instruction that has led from the frame's caller to the frame, unless it is known.
void call_lines_note(Frames *frames, Frame *frame, CallOrigin origin);
// For a frame that is to get another row.
void call_lines_forget(Frames *frames, Frame *frame);

#endif
