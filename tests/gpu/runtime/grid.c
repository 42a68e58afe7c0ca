// Each work-item is a fiber, which gives way to the next at a barrier or where lanes exchange
// values. Grids have one dimension, and wavefronts 32 lanes.
#include "grid.h"

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_SIZE = 256 << 10, LANES = 32 };

typedef struct {
  ucontext_t context;
  bool is_done, is_at_barrier;
  // Where it waits for the other lanes, or null; what it gives them; and which of them came.
  const void *meeting;
  uint32_t offer, offers[LANES], partners;
  char stack[STACK_SIZE];
} Fiber;

// The start of HSA's kernel dispatch packet.
static struct {
  uint16_t header, setup, group_size[3], reserved;
  uint32_t grid_size[3];
} packet;

static ucontext_t scheduler;
static Fiber *fibers;
static unsigned group, item;
static Kernel *current_kernel;
static void **current_arguments;

static void run_item(void) {
  current_kernel(current_arguments);
  fibers[item].is_done = true;
}

static void start_fiber(Fiber *fiber) {
  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
  fiber->context.uc_link = &scheduler;
  fiber->is_done = false;
  makecontext(&fiber->context, run_item, 0);
}

// Lanes that have gone different ways join again, because those that are furthest back go first.
static bool hold_meeting(Fiber *wave, unsigned size) {
  const void *first = NULL;
  for (unsigned i = 0; i < size; i++)
    if (wave[i].meeting && (!first || (uintptr_t)wave[i].meeting < (uintptr_t)first))
      first = wave[i].meeting;
  uint32_t partners = 0;
  for (unsigned i = 0; i < size; i++)
    partners |= (uint32_t)(first && wave[i].meeting == first) << i;
  for (unsigned i = 0; i < size; i++) {
    if (!(partners >> i & 1))
      continue;
    wave[i].meeting = NULL;
    wave[i].partners = partners;
    for (unsigned j = 0; j < size; j++)
      wave[i].offers[j] = wave[j].offer;
  }
  return partners;
}

static void run_group(unsigned size) {
  for (unsigned i = 0; i < size; i++)
    start_fiber(&fibers[i]);
  for (unsigned left = size; left;) {
    for (item = 0; item < size; item++)
      if (!fibers[item].is_done && !fibers[item].is_at_barrier && !fibers[item].meeting) {
        swapcontext(&scheduler, &fibers[item].context);
        left -= fibers[item].is_done;
      }
    bool has_met = false;
    for (unsigned i = 0; i < size; i += LANES)
      has_met |= hold_meeting(fibers + i, size - i < LANES ? size - i : LANES);
    for (unsigned i = 0; !has_met && i < size; i++)
      fibers[i].is_at_barrier = false;
  }
}

static const Fiber *meet(const void *place, uint32_t offer) {
  Fiber *fiber = &fibers[item];
  fiber->meeting = place;
  fiber->offer = offer;
  swapcontext(&fiber->context, &scheduler);
  return fiber;
}

void grid_run(Kernel *kernel, void **arguments, unsigned groups, unsigned group_size) {
  fibers = calloc(group_size, sizeof *fibers);
  if (!fibers)
    err(1, "calloc");
  current_kernel = kernel;
  current_arguments = arguments;
  packet.group_size[0] = (uint16_t)group_size;
  packet.grid_size[0] = groups * group_size;
  for (group = 0; group < groups; group++)
    run_group(group_size);
  free(fibers);
}

// The intrinsics, as retarget.py names them.

unsigned amdgcn_workitem_id_x(void) {
  return item;
}

unsigned amdgcn_workgroup_id_x(void) {
  return group;
}

const void *amdgcn_dispatch_ptr(void) {
  return &packet;
}

unsigned amdgcn_wavefrontsize(void) {
  return LANES;
}

unsigned amdgcn_mbcnt_lo(unsigned mask, unsigned base) {
  return base + (unsigned)__builtin_popcount(mask & ((1U << item % LANES) - 1));
}

unsigned amdgcn_mbcnt_hi(unsigned mask, unsigned base) {
  (void)mask;
  return base;
}

// An i1 fills only the lowest bit of its register.
uint64_t amdgcn_ballot_i64(uint32_t vote) {
  const Fiber *fiber = meet(__builtin_return_address(0), vote & 1);
  uint32_t votes = 0;
  for (unsigned i = 0; i < LANES; i++)
    votes |= (fiber->offers[i] & 1) << i;
  return votes & fiber->partners;
}

uint32_t amdgcn_readlane_i32(uint32_t value, uint32_t lane) {
  const Fiber *fiber = meet(__builtin_return_address(0), value);
  if (!(fiber->partners >> lane & 1))
    errx(1, "lane %u is read, but is not active", lane);
  return fiber->offers[lane];
}

uint64_t amdgcn_readlane_i64(uint64_t value, uint32_t lane) {
  const void *place = __builtin_return_address(0);
  uint64_t low = meet(place, (uint32_t)value)->offers[lane];
  return (uint64_t)meet(place, (uint32_t)(value >> 32))->offers[lane] << 32 | low;
}

static unsigned flat_axis(void) {
  return 0;
}

unsigned amdgcn_workitem_id_y(void) __attribute__((alias("flat_axis")));
unsigned amdgcn_workitem_id_z(void) __attribute__((alias("flat_axis")));
unsigned amdgcn_workgroup_id_y(void) __attribute__((alias("flat_axis")));
unsigned amdgcn_workgroup_id_z(void) __attribute__((alias("flat_axis")));
uint64_t amdgcn_ballot_i32(uint32_t vote) __attribute__((alias("amdgcn_ballot_i64")));

void amdgcn_s_barrier(void) {
  fibers[item].is_at_barrier = true;
  swapcontext(&fibers[item].context, &scheduler);
}

unsigned nvvm_read_ptx_sreg_tid_x(void) __attribute__((alias("amdgcn_workitem_id_x")));
unsigned nvvm_read_ptx_sreg_ctaid_x(void) __attribute__((alias("amdgcn_workgroup_id_x")));
void nvvm_barrier_cta_sync_aligned_all(void) __attribute__((alias("amdgcn_s_barrier")));
