// Who has sent how much to whom, for each tool that measures time.
#include "core/entry.h"
#include "core/tools.h"
#include "services/announced.h"
#include "services/findings.h"

typedef struct {
  int32_t from, to;
  uint64_t bytes;
} Sending;

static StoreTraffic *add_traffic(Process *process, const Tool *tool, const Sending *message) {
  Store *store = &process->recording->store;
  Ref ref = store_allocate(store, sizeof(StoreTraffic));
  if (!ref)
    return NULL;
  StoreTraffic *traffic = store_at(&store->view, ref);
  *traffic = (StoreTraffic){.from = message->from, .to = message->to};
  store_link(store, &tool->record->traffic, ref);
  return traffic;
}

static void count_message(ToolThread *thread, void *context) {
  const Sending *message = context;
  Process *process = thread->track.process;
  uint64_t pair = (uint64_t)message->from << 32 | (uint32_t)message->to;
  uint64_t *slot = findings_slot_in_window(thread, pair);
  Lock lock;
  if (slot && !map_pointer(slot) && process_lock(process, &lock)) {
    findings_enter_window(thread);
    if (!map_pointer(slot))
      __atomic_store_n(slot, (uintptr_t)add_traffic(process, thread->tool, message),
                       __ATOMIC_RELEASE);
    process_unlock(&lock);
  }
  StoreTraffic *traffic = map_pointer(slot);
  if (!traffic) {
    thread->track.record->dropped++;
    return;
  }
  __atomic_fetch_add(&traffic->count, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&traffic->bytes, message->bytes, __ATOMIC_RELAXED);
}

void __instrumentor_core_add_message(int32_t from, int32_t to, uint64_t bytes) {
  announce_to_tools(INSTRUMENTOR_CATEGORY_MPI, count_message, &(Sending){from, to, bytes});
}

static void add_caution(ToolThread *thread, void *context) {
  (void)context;
  tool_add_caution(thread->track.process, thread->track.tool, "%s",
                   "Some bytes that MPI sent are not counted: its library is linked statically, or "
                   "is of a kind that is not known");
}

void __instrumentor_core_caution_of_mpi(void) {
  announce_to_tools(INSTRUMENTOR_CATEGORY_MPI, add_caution, NULL);
}

struct instrumentor_map *__instrumentor_core_requests(void) {
  return &own_pages()->copy->process->services->requests;
}
