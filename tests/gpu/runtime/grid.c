// Each work-item is a fiber, which gives way to the next at a barrier. Grids have one dimension.
#include "grid.h"

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_SIZE = 256 << 10 };

typedef struct {
  ucontext_t context;
  bool is_done;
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

static void run_group(unsigned size) {
  for (unsigned i = 0; i < size; i++)
    start_fiber(&fibers[i]);
  for (unsigned left = size; left;)
    for (item = 0; item < size; item++)
      if (!fibers[item].is_done) {
        swapcontext(&scheduler, &fibers[item].context);
        left -= fibers[item].is_done;
      }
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

void amdgcn_s_barrier(void) {
  swapcontext(&fibers[item].context, &scheduler);
}

unsigned nvvm_read_ptx_sreg_tid_x(void) __attribute__((alias("amdgcn_workitem_id_x")));
unsigned nvvm_read_ptx_sreg_ctaid_x(void) __attribute__((alias("amdgcn_workgroup_id_x")));
void nvvm_barrier_cta_sync_aligned_all(void) __attribute__((alias("amdgcn_s_barrier")));
