#include "services/levels.h"

#include "abi/clock.h"
#include "core/bind.h"

void level_open(Level *level, const KitTool *kit, const Track *track) {
  enum { FIRST_INTERVAL_TICKS = 1 << 14 };
  Store *store = &track->process->recording->store;
  StoreTool *tool = track->tool->record;
  if (!kit->level_column)
    return;
  if (!tool->history)
    tool->history = store_allocate(store, sizeof(StoreHistory));
  *level = (Level){.process = track->process,
                   .tool = tool,
                   .history = tool->history ? store_at(&store->view, tool->history) : NULL,
                   .row_size = store_row_size(track->shape),
                   .generation = track->generation,
                   .column = (uint8_t)(kit->level_column - 1),
                   .peak_column = (uint8_t)(kit->peak_column - 1),
                   .is_shared = store->is_shared};
  if (level->history)
    level->history->interval_ticks = FIRST_INTERVAL_TICKS;
}

// Null unless the level's recording is still the current one.
static Store *lock_store(const Level *level, Lock *lock) {
  Process *process = level->process;
  if (!process_lock(process, lock))
    return NULL;
  if (process->witness->is_current && process->recording->generation == level->generation)
    return &process->recording->store;
  process_unlock(lock);
  return NULL;
}

static void clear_peaks(const Level *level, const StoreView *view, const StoreTrack *track) {
  for (Ref ref = track->rows; ref;) {
    StoreChunk *chunk = store_at(view, ref);
    for (uint32_t i = 0; i < chunk->count; i++)
      ((StoreRow *)((char *)chunk->items + i * level->row_size))->columns[level->peak_column] = 0;
    ref = chunk->next;
  }
}

// A store that processes share has the peak of the highest of them.
static void offer_peak(const Level *level, const StoreView *view) {
  if ((uint64_t)level->peak <= level->history->peak)
    return;
  for (Ref ref = level->tool->tracks; ref; ref = ((StoreTrack *)store_at(view, ref))->next)
    clear_peaks(level, view, store_at(view, ref));
  for (const LevelPart *part = level->parts; part; part = part->next)
    part->row->columns[level->peak_column] = part->at_peak;
  level->history->peak = (uint64_t)level->peak;
}

static void keep_every_other(uint64_t values[HISTORY_MOMENTS]) {
  for (size_t i = 0; i < HISTORY_MOMENTS; i++)
    values[i] = i < HISTORY_MOMENTS / 2 ? values[2 * i] : 0;
}

static void halve_history(const Level *level, const StoreView *view) {
  StoreHistory *history = level->history;
  history->count /= 2;
  history->interval_ticks *= 2;
  keep_every_other(history->totals);
  for (const LevelPart *part = level->parts; part; part = part->next)
    if (part->row->history)
      keep_every_other(store_at(view, part->row->history));
}

// Only a row that is some part of the total gets a history, which bounds their memory.
static void add_moments(const Level *level, Store *store, uint32_t end) {
  enum { LEAST_SHARE = 2048 };
  StoreHistory *history = level->history;
  for (const LevelPart *part = level->parts; part; part = part->next) {
    StoreRow *row = part->row;
    if (!row->history && (int64_t)part->now > level->total / LEAST_SHARE)
      row->history = store_allocate(store, sizeof history->totals);
    for (uint32_t i = history->count; row->history && i < end; i++)
      ((uint64_t *)store_at(&store->view, row->history))[i] =
          (int64_t)part->now > 0 ? part->now : 0;
  }
  for (uint32_t i = history->count; i < end; i++)
    history->totals[i] = level->total > 0 ? (uint64_t)level->total : 0;
  __atomic_store_n(&history->count, end, __ATOMIC_RELEASE);
}

// Little can have changed since the clock was last read, so all moments that are due get the
// present values.
static void catch_up(Level *level, Store *store) {
  StoreHistory *history = level->history;
  uint64_t origin = store_header(&store->view)->origin_ticks,
           elapsed = level->ticks > origin ? level->ticks - origin : 0;
  while (elapsed / history->interval_ticks >= HISTORY_MOMENTS) {
    add_moments(level, store, HISTORY_MOMENTS);
    halve_history(level, &store->view);
  }
  add_moments(level, store, (uint32_t)(elapsed / history->interval_ticks) + 1);
  level->due_ticks = origin + history->count * history->interval_ticks;
  process_calibrate(level->process);
}

__attribute__((noinline)) static void update_store(Level *level) {
  enum { OFFERS_IN_A_DOUBLING = 4 };
  Lock lock;
  Store *store = lock_store(level, &lock);
  if (!store)
    return;
  if (level->is_shared) {
    offer_peak(level, &store->view);
    uint64_t elapsed = level->ticks - level->process->recording->origin_ticks;
    level->due_ticks = level->ticks + elapsed / OFFERS_IN_A_DOUBLING;
  } else {
    catch_up(level, store);
  }
  process_unlock(&lock);
}

// `next_total` is what the total is about to be.
static void read_clock(Level *level, int64_t next_total) {
  level->history->last = next_total > 0 ? (uint64_t)next_total : 0;
  level->moved = 0;
  level->history->last_ticks = level->ticks = clock_ticks();
  if (UNLIKELY(level->ticks >= level->due_ticks))
    update_store(level);
}

static void note_peak(Level *level) {
  level->peak = level->total;
  for (; level->changed; level->changed = level->changed->next_changed) {
    LevelPart *part = level->changed;
    part->has_changed = false;
    part->at_peak = part->now;
    if (!level->is_shared)
      part->row->columns[level->peak_column] = part->now;
  }
  if (!level->is_shared) {
    level->history->peak = (uint64_t)level->peak;
    level->history->peak_ticks = level->ticks;
  }
}

static void list_as_changed(Level *level, LevelPart *part) {
  if (!part->is_listed) {
    part->next = level->parts;
    level->parts = part;
  }
  part->is_listed = part->has_changed = true;
  part->next_changed = level->changed;
  level->changed = part;
}

// The clock is read for a large change, and for one in many small ones.
void level_change(Level *level, LevelPart *part, int64_t amount, const KitTool *kit) {
  enum { MOVE_OF_ANY_CHANGE = 128, MOVE_BETWEEN_READINGS = 4096 };
  if (UNLIKELY(!level->history || !spin_lock(&level->lock))) {
    bind_count_dropped(kit, level->history ? DROP_FOR_SIGNAL : DROP_FOR_MEMORY);
    return;
  }
  level->moved += MOVE_OF_ANY_CHANGE + (amount < 0 ? -(uint64_t)amount : (uint64_t)amount);
  if (level->moved > MOVE_BETWEEN_READINGS || UNLIKELY(!level->ticks))
    read_clock(level, level->total + amount);
  level->total += amount;
  part->now += (uint64_t)amount;
  part->row->columns[level->column] += (uint64_t)amount;
  if (!part->has_changed)
    list_as_changed(level, part);
  if (level->total > level->peak)
    note_peak(level);
  spin_unlock(&level->lock);
}

void level_settle(Level *level) {
  if (!level->history || !spin_lock(&level->lock))
    return;
  level->due_ticks = 0;
  read_clock(level, level->total);
  spin_unlock(&level->lock);
}
