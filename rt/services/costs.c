#include "services/costs.h"

#include "core/anchor.h"
#include "core/entry.h"
#include "services/frames.h"

// A thread that has one call path, and records it nowhere.
typedef struct {
  _Alignas(2 * BINDING_BIT) char before_thread[BINDING_BIT];
  ToolThread thread;
  ToolServices services;
  Frames frames;
  StoreTrack record;
  Frame callee;
  struct instrumentor_site site;
  uint64_t rows[2][sizeof(StoreRow) / sizeof(uint64_t) + MOST_COLUMNS];
} Dummy;

static void prepare(Dummy *dummy, const ToolThread *model) {
  dummy->thread = *model;
  dummy->record.limit_ticks = UINT64_MAX;
  Frames *frames = &dummy->frames;
  *frames = *frames_of(model);
  frames->track = &dummy->thread.track;
  frames->track->record = &dummy->record;
  frames->has_time_limits = false;
  frames->window_start = 0;
  frames->top = &frames->root;
  frames->root.row = (StoreRow *)dummy->rows[0];
  *frames_recent(frames, &frames->root, &dummy->site, 0) = (RecentFrame){.frame = &dummy->callee};
  StoreRow *row = (StoreRow *)dummy->rows[1];
  dummy->callee = (Frame){.key = frame_key(&dummy->site, kit_header(own_pages())->salt),
                          .calls = &row->columns[CALLS_COLUMN],
                          .caller = &frames->root,
                          .row = row};
}

// The quickest round is the one that nothing interrupted.
void costs_measure(const KitTool *kit, const ToolThread *model) {
  enum { ROUNDS = 8 };
  Heap *heap = &model->track.process->heap;
  Dummy *dummy = heap_allocate(heap, sizeof *dummy);
  if (!dummy)
    return;
  prepare(dummy, model);
  uintptr_t word = (uintptr_t)&dummy->thread;
  uint64_t *outside = &dummy->frames.root.row->columns[SELF_COLUMN],
           *inside = &dummy->callee.row->columns[SELF_COLUMN], least = UINT64_MAX;
  StoreTool *record = model->tool->record;
  for (int round = 0; round < ROUNDS; round++) {
    *outside = *inside = 0;
    dummy->record.last_ticks = clock_ticks();
    for (int call = 0; call < COSTED_CALLS; call++)
      __instrumentor_core_leave(kit, &word,
                                __instrumentor_core_enter(kit, &word, &dummy->site, 0, 0, 0));
    if (*outside + *inside < least) {
      least = *outside + *inside;
      record->cost_to_caller = (uint32_t)*outside;
      record->cost_to_callee = (uint32_t)*inside;
    }
  }
  heap_free(heap, dummy);
}
