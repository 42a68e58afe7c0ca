// Says which loops could run in parallel, for the input that the program was given.
//
//   instrumentor cc --runtime dependences.c -g app.c -o app && ./app && instrumentor report
//
// A loop is sequential if one trip reads what another writes. Three kinds of variable do not count:
// one that each trip sets before it reads it; an induction, which grows by the same step, once in
// each trip; and a reduction, which trips only update, as in x += y.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(dependences);
INSTRUMENTOR_TABLE(loops, (site loop, text verdict), trips, entries);
INSTRUMENTOR_TABLE(dependences, (site loop, site earlier, site later), bytes);
INSTRUMENTOR_OPTION(stage, "early"); // All variables are still in memory then.
INSTRUMENTOR_FILTER(pre_call, "category != none && category != catch && "
                              "!callee_name.matches(\"^(free$|operator del)\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^([dlms]?rand(48|om)?|arc4random.*|strtok|"
                               "(f|un)?(get|put)w?c(har)?(_unlocked)?)$\")");

typedef const struct instrumentor_site *Site;
typedef enum { PARALLEL, HAS_REDUCTION, HAS_UNSEEN_ACCESS, SEQUENTIAL, UNFOLLOWED } Verdict;
typedef enum { WRITE, UPDATE, READ } Kind;
enum { DEEPEST = 64, SUM = 1 };
static const uint64_t ALL_LOOPS = UINT64_MAX; // A set has a bit for each loop that is open.

typedef struct {
  Site site;
  Verdict verdict;
  uint64_t entry, first, previous, current; // When it began, and its first and last two trips.
} Loop;

typedef struct {
  // The last access of each kind, and the loops that had another in an earlier trip by then.
  struct Past {
    Site site;
    uint64_t time, loops;
  } past[READ + 1];
  // The last step, the value before it, and the depth of the loop whose induction it may be.
  uint64_t time_of_step, step, old_value;
  uint8_t depth, has_step, update;
} Cell;

INSTRUMENTOR_SHADOW(cell_of, Cell, 1);
static _Thread_local Loop open_loops[DEEPEST];
static _Thread_local uint64_t depth, now = 1;

// Time moves on at each block and write, so a simple test belongs to the trip that it begins.
void __instrumentor_pre_basic_block(void) {
  now++;
}

// Loops that an exception or a longjmp has left end when the one around them goes on.
static Loop *find_loop(int64_t entry) {
  for (uint64_t i = depth; i--;)
    if (open_loops[i].entry == (uint64_t)entry) {
      depth = i + 1;
      return &open_loops[i];
    }
  return NULL;
}

void __instrumentor_pre_loop(int64_t *memo, Site site) {
  if (!open_loops[0].site)
    instrumentor_caution(
        "In a parallel loop, trips may still write one place, end the loop, call a library through "
        "a pointer, or share what passes for an induction, such as a vector's end. A sequential "
        "one may just have std::max, or && in its test");
  if (depth == DEEPEST)
    return;
  *memo = (int64_t)++now;
  open_loops[depth++] = (Loop){.site = site, .entry = now, .first = UINT64_MAX};
}

void __instrumentor_pre_iteration(int64_t index, int64_t *memo) {
  Loop *loop = find_loop(*memo);
  if (!loop)
    return;
  loop->first = index ? loop->first : now;
  loop->previous = loop->current;
  loop->current = now;
}

void __instrumentor_post_loop(int64_t trip_count, int64_t *memo, Site site) {
  static const char *const verdicts[] = {"parallel", "parallel, with a reduction",
                                         "not known: a pointer goes to another file", "sequential",
                                         "not known: over 64 deep, or among coroutines"};
  Verdict found = find_loop(*memo) ? open_loops[--depth].verdict : UNFOLLOWED;
  const char *verdict = trip_count < 2 ? "too few trips to tell" : verdicts[found];
  loops(site, verdict)->entries++;
  loops(site, verdict)->trips += (uint64_t)trip_count;
}

static void judge(uint64_t set, Verdict verdict, Site earlier, Site later) {
  for (Loop *loop = open_loops; set && loop != open_loops + depth; loop++, set >>= 1) {
    if (set & 1 && verdict > loop->verdict)
      loop->verdict = verdict;
    if (set & 1 && verdict == SEQUENTIAL)
      dependences(loop->site, earlier, later)->bytes++;
  }
}

// The functions that the filter names keep a state of their own, which we cannot see.
void __instrumentor_post_call(Site site) {
  judge(ALL_LOOPS, SEQUENTIAL, site, site);
}

// So do those for input, locks and the like. Any other may reach what a pointer leads to.
void __instrumentor_pre_call(int32_t category, int32_t num_parameters, const void *parameters,
                             Site site) {
  ValuePackHeader header;
  judge(category == INSTRUMENTOR_CATEGORY_LIBRARY ? 0 : ALL_LOOPS, SEQUENTIAL, site, site);
  for (uint32_t i = 0; getValuePackEntry(parameters, (uint32_t)num_parameters, i, &header); i++)
    judge(header.type_id == INSTRUMENTOR_TYPE_POINTER ? ALL_LOOPS : 0, HAS_UNSEEN_ACCESS, 0, 0);
}

// The loops that have that time in an earlier trip, and those of `also` that have it in this one.
static uint64_t loops_since(uint64_t time, uint64_t also) {
  uint64_t set = 0;
  for (unsigned i = 0; i < depth && time >= open_loops[i].first; i++)
    set |= (time < open_loops[i].current ? ALL_LOOPS : also) & UINT64_C(1) << i;
  return set;
}

// Returns the loop whose induction the byte still may be, as a set.
static uint64_t follow_induction(Cell *cell, uint64_t value, bool steps) {
  if (cell->depth && ((cell->has_step && value - cell->old_value != cell->step) ||
                      cell->time_of_step < open_loops[cell->depth - 1].previous))
    cell->depth = 0;
  if (steps && depth) {
    const Loop *loop = &open_loops[depth - 1];
    cell->has_step = cell->time_of_step >= loop->first;
    if (!cell->has_step || cell->time_of_step >= loop->current)
      cell->depth = !cell->has_step && loop->current == loop->first ? depth : 0;
    cell->time_of_step = now, cell->step = value - cell->old_value, cell->old_value = value;
  }
  return cell->depth ? UINT64_C(1) << (cell->depth - 1) : 0;
}

// Accesses of two kinds in two trips depend on each other. The `spared` loops mind only a write.
static void note(Cell *cell, Kind kind, uint8_t update, uint64_t spared, Site site) {
  // To an update, those of another kind are as a write.
  if (update && update != cell->update && cell->past[UPDATE].time)
    cell->past[WRITE] = cell->past[UPDATE];
  for (Kind other = WRITE; other <= READ; other++) {
    uint64_t set = loops_since(cell->past[other].time, cell->past[other].loops);
    if (other != kind)
      judge(other == WRITE ? set : set & ~spared, SEQUENTIAL, cell->past[other].site, site);
    else if (kind == UPDATE)
      judge(set & ~loops_since(cell->past[READ].time, ALL_LOOPS), HAS_REDUCTION, 0, 0);
  }
  if (kind == WRITE)
    *cell = (Cell){0};
  cell->past[kind] =
      (struct Past){site, now, loops_since(cell->past[kind].time, cell->past[kind].loops)};
  cell->update = update ? update : cell->update;
}

void __instrumentor_pre_access(void *pointer, int64_t size, int8_t is_write, int8_t is_atomic,
                               int8_t is_update, Site site) {
  // At the top of the word, a narrow integer wraps round as it does in the program.
  uint64_t value = 0, width = site->size <= sizeof value ? site->size : 0;
  memcpy((char *)(&value + 1) - width, pointer, width);
  uint8_t update = is_atomic ? 0 : is_update;
  for (char *byte = pointer; byte != (char *)pointer + size; byte++) {
    Cell *cell = cell_of(byte);
    uint64_t inducing = follow_induction(cell, value, width && is_write && update == SUM);
    // An atomic write may be an exchange, which reads too.
    if (update || !is_write || is_atomic)
      note(cell, update ? UPDATE : READ, update, inducing, site);
    if (!update && is_write)
      note(cell, WRITE, 0, loops_since(cell->past[WRITE].time, ALL_LOOPS), site);
  }
  now += is_write;
}

INSTRUMENTOR_ON_ALLOCATE {
  cell_of_clear(pointer, size);
}
