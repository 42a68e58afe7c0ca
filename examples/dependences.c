// Says which loops could run in parallel, for the input that the program was given.
//
//   instrumentor cc --runtime dependences.c -g app.c -o app && ./app && instrumentor report
//
// A loop is sequential if one trip reads what another writes. Three kinds of variable do not count:
// one that each trip sets before it reads it; an induction, which grows by the same step in each
// trip; and a reduction, which trips only update, as in x += y.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(dependences);
INSTRUMENTOR_TABLE(loops, (site loop, text verdict), trips, entries);
INSTRUMENTOR_TABLE(dependences, (site loop, site earlier, site later), bytes);
// All variables are still in memory then.
INSTRUMENTOR_OPTION(stage, "early");
INSTRUMENTOR_FILTER(pre_call, "category != none && category != catch && "
                              "!callee_name.matches(\"^(free$|operator del)\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^([dlms]?rand(48|om)?|arc4random.*|strtok|"
                               "(f|un)?(get|put)w?c(har)?(_unlocked)?)$\")");

typedef const struct instrumentor_site *Site;
typedef enum { PARALLEL, HAS_REDUCTION, HAS_UNSEEN_ACCESS, SEQUENTIAL } Verdict;
enum { DEEPEST = 64, SUM = 1 };

// The times at which its first trip began, its last but one, and its last.
typedef struct {
  Site site;
  uint64_t first, previous, current;
  Verdict verdict;
} Loop;

typedef struct {
  // The value comes from all writes since the first of these times, which only updates make differ.
  uint64_t first_write, last_write, read;
  Site writer, reader;
  // The value before the last write, and the step of the update before that, or 0.
  uint64_t old_value, step;
  // The depth of the loop whose induction it still may be, and the kind of its updates; or 0.
  uint8_t depth, update;
} Cell;

INSTRUMENTOR_SHADOW(cell_of, Cell, 1);

// Loops that an exception or a longjmp has left end when the one around them goes on.
static _Thread_local Loop open_loops[DEEPEST];
static _Thread_local unsigned depth;
static _Thread_local uint64_t now = 1;

// A loop and its trips have sites of their own, at one place.
static Loop *find_loop(Site site) {
  for (Loop *loop = open_loops + depth; loop-- != open_loops;)
    if (loop->site->function == site->function && loop->site->line == site->line &&
        loop->site->column == site->column)
      return depth = (unsigned)(loop - open_loops) + 1, loop;
  return NULL;
}

void __instrumentor_pre_loop(Site site) {
  if (!open_loops[0].site)
    instrumentor_caution("In a parallel loop, trips may still write one place, or end the loop. In "
                         "a sequential one, a function such as std::max may hide a reduction");
  if (depth < DEEPEST)
    open_loops[depth++] = (Loop){.site = site, .first = UINT64_MAX};
  else
    instrumentor_caution("Loops were nested over 64 deep, and the innermost are not judged");
}

// Time moves on at each write, so the loop's test belongs to the trip that it begins.
void __instrumentor_pre_iteration(int64_t index, Site site) {
  Loop *loop = find_loop(site);
  now += !index;
  if (loop)
    *loop = (Loop){loop->site, index ? loop->first : now, loop->current, now, loop->verdict};
}

void __instrumentor_post_loop(int64_t trip_count, Site site) {
  static const char *const verdicts[] = {"parallel", "parallel, with a reduction",
                                         "not known: a pointer goes to another file", "sequential"};
  if (!find_loop(site))
    return;
  Verdict found = open_loops[--depth].verdict;
  const char *verdict = trip_count < 2 ? "too few trips to tell" : verdicts[found];
  loops(site, verdict)->entries++;
  loops(site, verdict)->trips += (uint64_t)trip_count;
}

static void blame(Loop *loop, Site earlier, Site later) {
  loop->verdict = SEQUENTIAL;
  dependences(loop->site, earlier, later)->bytes++;
}

// The functions that the filter names keep a state of their own, which we cannot see.
void __instrumentor_post_call(Site site) {
  for (Loop *loop = open_loops; loop != open_loops + depth; loop++)
    blame(loop, site, site);
}

// So do those for input, locks and the like. Any other may reach what a pointer leads to.
void __instrumentor_pre_call(int32_t category, int32_t num_parameters, const void *parameters,
                             Site site) {
  ValuePackHeader header;
  if (category != INSTRUMENTOR_CATEGORY_LIBRARY)
    __instrumentor_post_call(site);
  for (uint32_t i = 0; getValuePackEntry(parameters, (uint32_t)num_parameters, i, &header); i++)
    for (Loop *loop = open_loops; loop != open_loops + depth; loop++)
      if (header.type_id == INSTRUMENTOR_TYPE_POINTER && loop->verdict != SEQUENTIAL)
        loop->verdict = HAS_UNSEEN_ACCESS;
}

static bool was_in_earlier_trip(const Loop *loop, uint64_t from, uint64_t until) {
  return loop->first < loop->current && from < loop->current && until >= loop->first;
}

static void note_read(Cell *cell, uint64_t value, uint8_t update, Site site) {
  bool keeps_step = !cell->step || value - cell->old_value == cell->step, keeps_read = false;
  for (Loop *loop = open_loops; loop != open_loops + depth; loop++) {
    keeps_read |= was_in_earlier_trip(loop, cell->read, cell->read);
    if (!was_in_earlier_trip(loop, cell->first_write, cell->last_write))
      continue;
    bool is_induction =
        cell->depth == loop - open_loops + 1 && keeps_step && cell->last_write >= loop->previous;
    if (update ? update != cell->update : !is_induction)
      blame(loop, cell->writer, site);
    else if (update && !cell->read && !loop->verdict)
      loop->verdict = HAS_REDUCTION;
  }
  if (!update && !keeps_read)
    cell->read = now, cell->reader = site;
}

static void note_write(Cell *cell, uint64_t value, uint8_t update, Site site) {
  for (Loop *loop = open_loops; loop != open_loops + depth; loop++)
    if (was_in_earlier_trip(loop, cell->read, cell->read) && cell->last_write < loop->first)
      blame(loop, cell->reader, site);
  const Loop *loop = &open_loops[depth ? depth - 1 : 0];
  bool goes_on = cell->update && cell->last_write >= loop->first;
  uint64_t step = goes_on ? value - cell->old_value : 0;
  // An induction changes in every trip, from the first on.
  bool is_regular = goes_on ? cell->depth && (!cell->step || step == cell->step) &&
                                  cell->last_write >= loop->previous
                            : loop->current == loop->first;
  *cell = (Cell){.first_write = update && cell->last_write ? cell->first_write : now,
                 .last_write = now,
                 .writer = site,
                 .old_value = value,
                 .step = step,
                 .depth = update == SUM && is_regular ? depth : 0,
                 .update = update};
}

void __instrumentor_pre_access(void *pointer, int64_t size, int8_t is_write, int8_t is_atomic,
                               int8_t is_update, Site site) {
  // At the top of the word, a narrow integer wraps round as it does in the program.
  uint64_t value = 0, width = site->size <= sizeof value ? site->size : 0;
  memcpy((char *)(&value + 1) - width, pointer, width);
  // An atomic write may be an exchange, which reads too.
  for (char *byte = pointer; byte != (char *)pointer + size; byte++) {
    if (!is_write || is_atomic)
      note_read(cell_of(byte), value, is_atomic ? 0 : is_update, site);
    if (is_write)
      note_write(cell_of(byte), value, is_atomic ? 0 : is_update, site);
  }
  now += is_write;
}

INSTRUMENTOR_ON_ALLOCATE {
  cell_of_clear(pointer, size);
}
