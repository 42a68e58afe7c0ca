// For hooks in GPU code: which work-item this is, and what the other lanes of its wavefront hold.
// The same source serves AMD's wavefronts of 32 and 64 lanes and NVIDIA's warps. On the host, each
// thread is a wavefront of one lane. <instrumentor/tool.h> includes this.
#ifndef INSTRUMENTOR_LANES_H
#define INSTRUMENTOR_LANES_H

#include <instrumentor/runtime.h>

#include <stdbool.h>

#define __INSTRUMENTOR_LANES __attribute__((always_inline)) INSTRUMENTOR_HELPER

#if defined(__AMDGPU__)

#define __INSTRUMENTOR_LANE_COUNT __builtin_amdgcn_wavefrontsize()
#define __INSTRUMENTOR_LANE_ID __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0))
#define __INSTRUMENTOR_BALLOT(vote) __builtin_amdgcn_ballot_w64(vote)
#define __INSTRUMENTOR_READ(word, lane)                                                            \
  (uint32_t)__builtin_amdgcn_readlane((int)(word), (int)(lane))
#define __INSTRUMENTOR_ITEM(axis) __builtin_amdgcn_workitem_id_##axis()
#define __INSTRUMENTOR_GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()

#elif defined(__NVPTX__)

// Clang's builtins for these ask for a version of PTX, and a runtime is compiled for none.
uint32_t __instrumentor_active_lanes(void) __asm__("llvm.nvvm.activemask");
uint32_t __instrumentor_vote(uint32_t lanes, bool vote) __asm__("llvm.nvvm.vote.ballot.sync");
uint32_t __instrumentor_shuffle(uint32_t lanes, uint32_t word, uint32_t lane,
                                uint32_t last) __asm__("llvm.nvvm.shfl.sync.idx.i32");

#define __INSTRUMENTOR_LANE_COUNT 32
#define __INSTRUMENTOR_LANE_ID __nvvm_read_ptx_sreg_laneid()
#define __INSTRUMENTOR_BALLOT(vote) __instrumentor_vote(__instrumentor_active_lanes(), vote)
#define __INSTRUMENTOR_READ(word, lane)                                                            \
  __instrumentor_shuffle(__instrumentor_active_lanes(), word, lane, 31)
#define __INSTRUMENTOR_ITEM(axis) __nvvm_read_ptx_sreg_tid_##axis()
#define __INSTRUMENTOR_GROUP(axis) __nvvm_read_ptx_sreg_ctaid_##axis()

#else

#define __INSTRUMENTOR_LANE_COUNT 1
#define __INSTRUMENTOR_LANE_ID 0
#define __INSTRUMENTOR_BALLOT(vote) (vote)
#define __INSTRUMENTOR_READ(word, lane) ((void)(lane), word)
#define __INSTRUMENTOR_ITEM(axis) 0
#define __INSTRUMENTOR_GROUP(axis) 0

#endif

struct instrumentor_position {
  uint32_t x, y, z;
};

__INSTRUMENTOR_LANES uint32_t instrumentor_lane_count(void) {
  return __INSTRUMENTOR_LANE_COUNT;
}

__INSTRUMENTOR_LANES uint32_t instrumentor_lane_id(void) {
  return (uint32_t)__INSTRUMENTOR_LANE_ID;
}

// A bit for each lane that is here now and votes true.
__INSTRUMENTOR_LANES uint64_t instrumentor_ballot(bool vote) {
  return __INSTRUMENTOR_BALLOT(vote);
}

// What that lane passes as `value`. It must be here too, and all lanes must name the same one.
__INSTRUMENTOR_LANES uint64_t instrumentor_read_lane(uint64_t value, uint32_t lane) {
  uint64_t low = __INSTRUMENTOR_READ((uint32_t)value, lane),
           high = __INSTRUMENTOR_READ((uint32_t)(value >> 32), lane);
  return high << 32 | low;
}

// Within its work-group: CUDA's threadIdx.
__INSTRUMENTOR_LANES struct instrumentor_position instrumentor_work_item(void) {
  struct instrumentor_position position = {(uint32_t)__INSTRUMENTOR_ITEM(x),
                                           (uint32_t)__INSTRUMENTOR_ITEM(y),
                                           (uint32_t)__INSTRUMENTOR_ITEM(z)};
  return position;
}

// CUDA's blockIdx.
__INSTRUMENTOR_LANES struct instrumentor_position instrumentor_work_group(void) {
  struct instrumentor_position position = {(uint32_t)__INSTRUMENTOR_GROUP(x),
                                           (uint32_t)__INSTRUMENTOR_GROUP(y),
                                           (uint32_t)__INSTRUMENTOR_GROUP(z)};
  return position;
}

#endif
