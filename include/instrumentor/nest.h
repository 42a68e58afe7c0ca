// For a tool that asks in which trips of which loops things happen. A nest lists the loops that a
// thread is in, and has a clock. The tool's loop hooks keep the nest up to date, and its other
// hooks store the time with what they see. <instrumentor/tool.h> includes this.
#ifndef INSTRUMENTOR_NEST_H
#define INSTRUMENTOR_NEST_H

#include <instrumentor/runtime.h>

#include <stdbool.h>

#define __INSTRUMENTOR_NEST __attribute__((always_inline)) INSTRUMENTOR_HELPER

enum { INSTRUMENTOR_DEEPEST_LOOP = 64 };

struct instrumentor_loop {
  const struct instrumentor_site *site;
  // The tool's own word, which starts as 0.
  uint64_t note;
  // When the loop began, and when its first, previous and current trips did. Until there is a
  // trip, the first is at UINT64_MAX.
  uint64_t entry, first_trip, previous_trip, trip;
  // A jump has left a loop within it, which then passed for open until this one's trip ended.
  bool has_lost_inner_loop;
};

// It starts zeroed, and is one thread's.
struct instrumentor_nest {
  // The time. It is not 0 within a loop, and the tool may add to it. From the first loop on, each
  // nest has a range of times of its own.
  uint64_t now;
  // The loops that are open, outermost first.
  uint64_t depth;
  struct instrumentor_loop loops[INSTRUMENTOR_DEEPEST_LOOP];
};

// For pre_loop, with that hook's memo and site. A loop that lies too deep is not followed.
__INSTRUMENTOR_NEST void instrumentor_nest_enter(struct instrumentor_nest *nest, int64_t *memo,
                                                 const struct instrumentor_site *site) {
  enum { BITS_OF_RANGE = 48 };
  static uint64_t nest_count;
  if (nest->depth == INSTRUMENTOR_DEEPEST_LOOP)
    return;
  if (!nest->loops[0].entry)
    nest->now += __atomic_add_fetch(&nest_count, 1, __ATOMIC_RELAXED) << BITS_OF_RANGE;
  struct instrumentor_loop loop = {site, 0, ++nest->now, UINT64_MAX, 0, 0, false};
  nest->loops[nest->depth++] = loop;
  *memo = (int64_t)loop.entry;
}

// Loops that an exception or a longjmp has left end when the one around them goes on.
__INSTRUMENTOR_NEST struct instrumentor_loop *
__instrumentor_nest_resume(struct instrumentor_nest *nest, const int64_t *memo) {
  for (uint64_t i = nest->depth; i--;)
    if (nest->loops[i].entry == (uint64_t)*memo) {
      nest->loops[i].has_lost_inner_loop |= nest->depth != i + 1;
      nest->depth = i + 1;
      return &nest->loops[i];
    }
  return NULL;
}

// For pre_iteration. What has happened since the time last moved on belongs to the new trip.
__INSTRUMENTOR_NEST void instrumentor_nest_next_trip(struct instrumentor_nest *nest,
                                                     const int64_t *memo) {
  struct instrumentor_loop *loop = __instrumentor_nest_resume(nest, memo);
  if (!loop)
    return;
  loop->first_trip = loop->trip ? loop->first_trip : nest->now;
  loop->previous_trip = loop->trip;
  loop->trip = nest->now;
}

// For post_loop. The result holds until another loop begins. It is null if the loop was not
// followed to its end: it lay too deep, or a coroutine left it and came back.
__INSTRUMENTOR_NEST const struct instrumentor_loop *
instrumentor_nest_leave(struct instrumentor_nest *nest, const int64_t *memo) {
  return __instrumentor_nest_resume(nest, memo) ? &nest->loops[--nest->depth] : NULL;
}

// Sets of open loops, in which bit 0 stands for the outermost.
struct instrumentor_loop_sets {
  // The innermost loop that was in a trip at that time, and all around it; and the one of those, if
  // any, whose trip has ended since.
  uint64_t around, carrier;
};

// Both sets are empty for a time of another thread's nest.
__INSTRUMENTOR_NEST struct instrumentor_loop_sets
instrumentor_nest_at(const struct instrumentor_nest *nest, uint64_t time) {
  struct instrumentor_loop_sets sets = {0, 0};
  for (uint64_t i = time && time <= nest->now ? nest->depth : 0; i--;)
    if (time >= nest->loops[i].first_trip) {
      sets.around = UINT64_MAX >> (INSTRUMENTOR_DEEPEST_LOOP - 1 - i);
      sets.carrier = (uint64_t)(time < nest->loops[i].trip) << i;
      break;
    }
  return sets;
}

#endif
