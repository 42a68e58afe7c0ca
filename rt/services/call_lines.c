#include "services/call_lines.h"

#include "services/labels.h"
#include "services/mappings.h"
#include "services/paths.h"

// A frame's list of these saves the lock, when a call has only dropped out of the cache of frames.
typedef struct KnownOrigin {
  struct KnownOrigin *next;
  uintptr_t key;
} KnownOrigin;

// False if it was known already, or there is no memory.
static bool learn_origin(Frames *frames, Frame *frame, uintptr_t key) {
  for (const KnownOrigin *each = frame->known_origins; each; each = each->next)
    if (each->key == key)
      return false;
  KnownOrigin *added = heap_allocate(&frames->track->process->heap, sizeof *added);
  if (added) {
    *added = (KnownOrigin){frame->known_origins, key};
    frame->known_origins = added;
  }
  return added;
}

void call_lines_forget(Frames *frames, Frame *frame) {
  for (KnownOrigin *first; (first = frame->known_origins);) {
    frame->known_origins = first->next;
    heap_free(&frames->track->process->heap, first);
  }
}

// The instrumented function that has made the call, or null.
static const Frame *calling_function(const Frame *frame) {
  const Frame *caller = frame->caller;
  while (caller->length && site_is_region(caller->site))
    caller = caller->caller;
  return caller->length && !site_is_label(caller->site) ? caller : NULL;
}

static const Mapping *mapping_of(const Frames *frames, uintptr_t address) {
  const ToolThread *bound =
      (const ToolThread *)((char *)frames->track - offsetof(ToolThread, track));
  Unwinder unwinder = paths_unwinder(bound->thread, frames->track->process, (Registers){0});
  return mapping_at(frames->track->process, &unwinder.peeker, address);
}

static bool holds_site(const Mapping *mapping, const struct instrumentor_site *site) {
  return mapping && (uintptr_t)site >= mapping->first_byte && (uintptr_t)site <= mapping->last_byte;
}

void call_lines_note(Frames *frames, Frame *frame, CallOrigin origin) {
  const Frame *caller = calling_function(frame);
  if (!caller || !origin.return_address || frame->state != FRAME_RECORDED || frame->is_folded ||
      !frames_have(frames, USES_FRAME_ROWS) || !learn_origin(frames, frame, origin_key(origin)))
    return;
  bool is_inlined = origin.stack_frame == caller->stack_frame;
  uintptr_t address = (is_inlined ? origin.hook : origin.return_address) - 1;
  const Mapping *mapping = mapping_of(frames, address);
  // A library has called back. The start of the callee's file stands for a line that is not known.
  if (!holds_site(mapping, caller->site) && (mapping = mapping_of(frames, origin.hook)))
    address = mapping->bias;
  Track *track = frames->track;
  Lock lock;
  if (!mapping || !track_lock(track, &lock))
    return;
  Ref place =
      mapping_place(track->process, mapping, (uint32_t)(address - mapping->bias), PLACE_OF_CALL);
  process_unlock(&lock);
  frames->origin_row_count += place && track_callee(track, frame->row, place);
}
