// Says which loops could run in parallel, for the input that the program was given.
//
//   instrumentor cc --runtime dependences.c -g app.c -o app && ./app && instrumentor report
//
// A loop is sequential if one trip reads what another writes. Three kinds of variable do not count:
// one that each trip sets before it reads it; an induction, which grows by the same step, once in
// each trip; and a reduction, which trips only update, as in x += y. Give it a small input: the
// program runs hundreds of times slower, in 30 to 130 times the memory.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(dependences);
INSTRUMENTOR_TABLE(loops, (site loop, text verdict), trips, entries);
INSTRUMENTOR_TABLE(dependences, (site loop, site earlier, site later), bytes);
INSTRUMENTOR_OPTION(stage, "early"); // All variables are still in memory then.
INSTRUMENTOR_FILTER(pre_call, "category != none && category != catch && "
                              "!callee_name.matches(\"^(free$|operator del)\")");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^([dlms]?rand(48|om)?|arc4random.*|strtok|"
                               "(f|un)?(get|put)w?c(har)?(_unlocked)?|sbrk|dup[23]?|lseek.*)$\")");

typedef const struct instrumentor_site *Site;
typedef enum { PARALLEL, HAS_REDUCTION, HAS_UNSEEN_ACCESS, SEQUENTIAL, UNFOLLOWED } Verdict;
typedef enum { WRITE, UPDATE, READ } Kind;
enum { SUM = 1 };
static const uint64_t ALL_LOOPS = UINT64_MAX; // A set has a bit for each loop that is open.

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

INSTRUMENTOR_SPLIT_SHADOW(cell_of, Cell, 4);
static _Thread_local struct instrumentor_nest nest; // A loop's note is its verdict.

// Time moves on at each block and write, so a simple test belongs to the trip that it begins.
void __instrumentor_pre_basic_block(void) {
  nest.now++;
}

void __instrumentor_pre_loop(int64_t *memo, Site site) {
  if (!nest.loops[0].site)
    instrumentor_caution(
        "In a parallel loop, trips may still write one place, end the loop, use a library's state, "
        "sum as Fortran's intrinsics do, or share what passes for an induction, such as a vector's "
        "end. A sequential one may just have std::max, && in its test, a floating-point induction, "
        "a complex or logical reduction, or Rust's iterators in a debug build. A loop that an "
        "exception, longjmp or exit leaves is not counted");
  instrumentor_nest_enter(&nest, memo, site);
}

void __instrumentor_pre_iteration(int64_t *memo) {
  instrumentor_nest_next_trip(&nest, memo);
}

void __instrumentor_post_loop(int64_t trip_count, int64_t *memo, Site site) {
  static const char *const verdicts[] = {"parallel", "parallel, with a reduction",
                                         "not known: a pointer goes to another file", "sequential",
                                         "not known: over 64 deep, or among jumps"};
  const struct instrumentor_loop *loop = instrumentor_nest_leave(&nest, memo);
  Verdict found = loop && !loop->has_lost_inner_loop ? loop->note : UNFOLLOWED;
  struct loops_row *row = loops(site, trip_count < 2 ? "too few trips to tell" : verdicts[found]);
  row->entries++;
  row->trips += (uint64_t)trip_count;
}

static void judge(uint64_t set, Verdict verdict, Site earlier, Site later, size_t bytes) {
  for (uint64_t i = 0; set && i < nest.depth; i++, set >>= 1) {
    if (set & 1 && verdict > nest.loops[i].note)
      nest.loops[i].note = verdict;
    if (set & 1 && verdict == SEQUENTIAL)
      dependences(nest.loops[i].site, earlier, later)->bytes += bytes;
  }
}

// The functions that the filter names keep a state of their own, which we cannot see.
void __instrumentor_post_call(Site site) {
  judge(ALL_LOOPS, SEQUENTIAL, site, site, 1);
}

// So do those for input, locks and the like. Any other may reach what a pointer leads to.
void __instrumentor_pre_call(int32_t category, int32_t num_parameters, const void *parameters,
                             Site site) {
  ValuePackHeader header;
  judge(category == INSTRUMENTOR_CATEGORY_LIBRARY ? 0 : ALL_LOOPS, SEQUENTIAL, site, site, 1);
  for (uint32_t i = 0; getValuePackEntry(parameters, (uint32_t)num_parameters, i, &header); i++)
    judge(header.type_id == INSTRUMENTOR_TYPE_POINTER ? ALL_LOOPS : 0, HAS_UNSEEN_ACCESS, 0, 0, 0);
}

// Returns the loop whose induction the cell still may be, as a set.
static uint64_t follow_induction(Cell *cell, uint64_t value, bool steps) {
  if (cell->depth && ((cell->has_step && value - cell->old_value != cell->step) ||
                      cell->time_of_step < nest.loops[cell->depth - 1].previous_trip))
    cell->depth = 0;
  if (steps && nest.depth) {
    const struct instrumentor_loop *loop = &nest.loops[nest.depth - 1];
    cell->has_step = cell->time_of_step >= loop->first_trip;
    if (!cell->has_step || cell->time_of_step >= loop->trip)
      cell->depth = !cell->has_step && loop->trip == loop->first_trip ? nest.depth : 0;
    cell->time_of_step = nest.now;
    cell->step = value - cell->old_value;
    cell->old_value = value;
  }
  return cell->depth ? UINT64_C(1) << (cell->depth - 1) : 0;
}

// Accesses of two kinds in two trips depend on each other. The `spared` loops mind only a write.
static void note(Cell *cell, Kind kind, uint8_t update, uint64_t spared, Site site, size_t bytes) {
  // To an update, those of another kind are as a write.
  if (update && update != cell->update && cell->past[UPDATE].time)
    cell->past[WRITE] = cell->past[UPDATE];
  uint64_t earlier[READ + 1]; // For each kind, the loops that had one in an earlier trip.
  for (Kind other = WRITE; other <= READ; other++) {
    struct instrumentor_loop_sets last = instrumentor_nest_at(&nest, cell->past[other].time);
    uint64_t set = earlier[other] = last.carrier | (last.around & cell->past[other].loops);
    if (other != kind)
      judge(other == WRITE ? set : set & ~spared, SEQUENTIAL, cell->past[other].site, site, bytes);
  }
  if (kind == UPDATE)
    judge(earlier[UPDATE] & ~instrumentor_nest_at(&nest, cell->past[READ].time).around,
          HAS_REDUCTION, 0, 0, 0);
  if (kind == WRITE)
    *cell = (Cell){0};
  cell->past[kind] = (struct Past){site, nest.now, kind == WRITE ? 0 : earlier[kind]};
  cell->update = update ? update : cell->update;
}

// Inlined at each access, this would make a build take many times as long.
__attribute__((noinline)) void __instrumentor_pre_access(void *pointer, int64_t size,
                                                         int8_t is_write, int8_t is_atomic,
                                                         int8_t is_update, Site site) {
  // At the top of the word, a narrow integer wraps round as it does in the program.
  uint64_t value = 0, width = site->size <= sizeof value ? site->size : 0;
  memcpy((char *)(&value + 1) - width, pointer, width);
  uint8_t update = is_atomic ? 0 : is_update;
  for (size_t done = 0, bytes; done < (size_t)size; done += bytes) {
    Cell *cell = cell_of((char *)pointer + done, (size_t)size - done, &bytes);
    uint64_t inducing = follow_induction(cell, value, width && is_write && update == SUM);
    // An atomic write may be an exchange, which reads too.
    if (update || !is_write || is_atomic)
      note(cell, update ? UPDATE : READ, update, inducing, site, bytes);
    if (!update && is_write)
      note(cell, WRITE, 0, instrumentor_nest_at(&nest, cell->past[WRITE].time).around, site, bytes);
  }
  nest.now += is_write;
}

// A new variable or block has nothing to do with what was there before.
__attribute__((noinline)) void __instrumentor_post_alloca(void *address, int64_t size) {
  cell_of_clear(address, (size_t)size);
}

INSTRUMENTOR_ON_ALLOCATE {
  cell_of_clear(pointer, size);
}
