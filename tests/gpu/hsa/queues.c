// Signals and queues. A packet is dealt with as soon as the doorbell rings.
#include "stand_in.h"

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 200 };

typedef struct {
  amd_queue_t head;
  uint64_t read, write;
} Queue;

typedef struct Watch {
  hsa_signal_t signal;
  hsa_signal_condition_t condition;
  hsa_signal_value_t value;
  hsa_amd_signal_handler handle;
  void *argument;
  struct Watch *next;
} Watch;

static volatile int64_t *value_of(hsa_signal_t signal) {
  return &OBJECT(amd_signal_t, signal.handle)->value;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *signal) {
  (void)num_consumers, (void)consumers, (void)attributes;
  amd_signal_t *made = device_allocate(sizeof *made, CPU);
  made->kind = AMD_SIGNAL_KIND_USER;
  made->value = initial_value;
  signal->handle = (uintptr_t)made;
  return DONE;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  return hsa_amd_signal_create(initial_value, num_consumers, consumers, 0, signal);
}

hsa_status_t hsa_amd_signal_value_pointer(hsa_signal_t signal,
                                          volatile hsa_signal_value_t **answer) {
  return ANSWER(volatile int64_t *, value_of(signal));
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) {
  return *value_of(signal);
}

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  if (signal.handle)
    __atomic_fetch_add(value_of(signal), value, __ATOMIC_SEQ_CST);
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_add_relaxed(signal, -value);
}

// The GPU's clock stands still, but for a microsecond for each work-item and a nanosecond for each
// byte.
static void complete(hsa_signal_t signal, uint64_t nanoseconds) {
  static _Atomic uint64_t now = 1000000000;
  uint64_t end = now += nanoseconds;
  if (signal.handle) {
    OBJECT(amd_signal_t, signal.handle)->start_ts = end - nanoseconds;
    OBJECT(amd_signal_t, signal.handle)->end_ts = end;
  }
  hsa_signal_subtract_relaxed(signal, 1);
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  (void)agent;
  const amd_signal_t *object = OBJECT(amd_signal_t, signal.handle);
  *time = (hsa_amd_profiling_dispatch_time_t){object->start_ts, object->end_ts};
  return DONE;
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time) {
  const amd_signal_t *object = OBJECT(amd_signal_t, signal.handle);
  *time = (hsa_amd_profiling_async_copy_time_t){object->start_ts, object->end_ts};
  return DONE;
}

static void work_off(Queue *queue, uint64_t last) {
  hsa_kernel_dispatch_packet_t *packets = queue->head.hsa_queue.base_address;
  for (; queue->read <= last; queue->read++) {
    hsa_kernel_dispatch_packet_t *packet = &packets[queue->read % queue->head.hsa_queue.size];
    uint8_t type = (uint8_t)packet->header;
    if (type == HSA_PACKET_TYPE_INVALID)
      return;
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
      pretend_to_run(packet);
    packet->header = HSA_PACKET_TYPE_INVALID;
    complete(packet->completion_signal,
             type == HSA_PACKET_TYPE_KERNEL_DISPATCH ? UINT64_C(1000) * packet->grid_size_x : 0);
  }
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  amd_signal_t *object = OBJECT(amd_signal_t, signal.handle);
  if (object->kind == AMD_SIGNAL_KIND_DOORBELL)
    work_off((Queue *)object->queue_ptr, (uint64_t)value);
  else
    object->value = value;
}

__typeof__(hsa_signal_store_screlease) hsa_signal_store_relaxed
    __attribute__((alias("hsa_signal_store_screlease")));
__typeof__(hsa_signal_store_screlease) hsa_signal_silent_store_relaxed
    __attribute__((alias("hsa_signal_store_screlease")));

static bool holds(hsa_signal_condition_t condition, int64_t value, int64_t compare_value) {
  const bool answers[] = {[HSA_SIGNAL_CONDITION_EQ] = value == compare_value,
                          [HSA_SIGNAL_CONDITION_NE] = value != compare_value,
                          [HSA_SIGNAL_CONDITION_LT] = (value < compare_value),
                          [HSA_SIGNAL_CONDITION_GTE] = value >= compare_value};
  return answers[condition];
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compare_value,
                                             uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint) {
  (void)wait_state_hint;
  for (uint64_t nanoseconds = 0;; nanoseconds += 1000 * POLL_MICROSECONDS) {
    int64_t value = *value_of(signal);
    if (holds(condition, value, compare_value) || nanoseconds >= timeout_hint)
      return value;
    usleep(POLL_MICROSECONDS);
  }
}

static Watch *watches, **end_of_watches = &watches;
static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;

// As in the real library, one thread runs all handlers, the oldest first. A pass leaves out the
// watches that come during it.
static void *keep_watch(void *unused) {
  for (;; usleep(POLL_MICROSECONDS)) {
    pthread_mutex_lock(&watches_lock);
    Watch **end = end_of_watches;
    pthread_mutex_unlock(&watches_lock);
    for (Watch **link = &watches; link != end; link = &(*link)->next) {
      Watch *watch = *link;
      int64_t value = watch->handle ? *value_of(watch->signal) : 0;
      if (watch->handle && holds(watch->condition, value, watch->value) &&
          !watch->handle(value, watch->argument))
        watch->handle = NULL;
    }
  }
  return unused;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond,
                                          hsa_signal_value_t value, hsa_amd_signal_handler handler,
                                          void *arg) {
  Watch *watch = device_allocate(sizeof *watch, CPU);
  *watch = (Watch){signal, cond, value, handler, arg, NULL};
  pthread_mutex_lock(&watches_lock);
  bool is_first = !watches;
  *end_of_watches = watch;
  end_of_watches = &watch->next;
  pthread_mutex_unlock(&watches_lock);
  pthread_t thread;
  return is_first && (pthread_create(&thread, NULL, keep_watch, NULL) || pthread_detach(thread))
             ? HSA_STATUS_ERROR
             : DONE;
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
  (void)dst_agent, (void)src_agent, (void)num_dep_signals, (void)dep_signals;
  memmove(dst, src, size);
  complete(completion_signal, size);
  return DONE;
}

// HIP 6 calls these two, which Debian's header lacks. The first also gets an engine, last of all.
__typeof__(hsa_amd_memory_async_copy) hsa_amd_memory_async_copy_on_engine
    __attribute__((alias("hsa_amd_memory_async_copy")));

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t to, hsa_agent_t from, uint32_t *answer) {
  (void)to, (void)from;
  return ANSWER(uint32_t, 3);
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **queue) {
  (void)type, (void)callback, (void)data, (void)private_segment_size, (void)group_segment_size;
  dprintf(1, "hsa: queue on GPU %lu\n", agent.handle - FIRST_GPU);
  Queue *made = device_allocate(sizeof *made, CPU);
  hsa_kernel_dispatch_packet_t *packets = device_allocate(size * sizeof *packets, CPU);
  for (uint32_t i = 0; i < size; i++)
    packets[i].header = HSA_PACKET_TYPE_INVALID;
  amd_signal_t *doorbell = device_allocate(sizeof *doorbell, CPU);
  doorbell->kind = AMD_SIGNAL_KIND_DOORBELL;
  doorbell->queue_ptr = &made->head;
  made->head.hsa_queue = (hsa_queue_t){
      .base_address = packets, .doorbell_signal = {(uintptr_t)doorbell}, .size = size};
  *queue = &made->head.hsa_queue;
  return DONE;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t value) {
  return __atomic_fetch_add(&((Queue *)queue)->write, value, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) {
  return ((const Queue *)queue)->write;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) {
  return ((const Queue *)queue)->read;
}

__typeof__(hsa_queue_load_read_index_relaxed) hsa_queue_load_read_index_scacquire
    __attribute__((alias("hsa_queue_load_read_index_relaxed")));
