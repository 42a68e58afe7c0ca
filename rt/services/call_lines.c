#include "services/call_lines.h"

#include "services/labels.h"
#include "services/mappings.h"
#include "services/paths.h"

// The instrumented function that has made the call, or null.
static const Frame *calling_function(const Frame *frame) {
  const Frame *caller = frame->caller;
  while (caller->length && site_is_region(caller->site))
    caller = caller->caller;
  return caller->length && !site_is_label(caller->site) ? caller : NULL;
}

// Null if the instruction lies in another object than the caller's site, as that of a callback
// does.
static const Mapping *mapping_of_call(const Frames *frames, const Frame *caller,
                                      uintptr_t address) {
  const ToolThread *bound =
      (const ToolThread *)((char *)frames->track - offsetof(ToolThread, track));
  Unwinder unwinder = paths_unwinder(bound->thread, frames->track->process, (Registers){0});
  const Mapping *mapping = mapping_at(frames->track->process, &unwinder.peeker, address);
  uintptr_t site = (uintptr_t)caller->site;
  return mapping && site >= mapping->first_byte && site <= mapping->last_byte ? mapping : NULL;
}

void call_lines_note(Frames *frames, const Frame *frame, CallOrigin origin) {
  const Frame *caller = calling_function(frame);
  if (!caller || !origin.return_address || frame->state != FRAME_RECORDED || frame->is_folded ||
      !frames_have(frames, USES_FRAME_ROWS))
    return;
  bool is_inlined = origin.return_address == caller->return_address && frame->site != caller->site;
  uintptr_t address = (is_inlined ? origin.hook : origin.return_address) - 1;
  const Mapping *mapping = mapping_of_call(frames, caller, address);
  Track *track = frames->track;
  Lock lock;
  if (!mapping || !track_lock(track, &lock))
    return;
  Ref place =
      mapping_place(track->process, mapping, (uint32_t)(address - mapping->bias), PLACE_OF_CALL);
  process_unlock(&lock);
  if (place && !track_find_callee(track, frame->row, place))
    frames->origin_row_count += track_add_callee(track, frame->row, place) != NULL;
}
