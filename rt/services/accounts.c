#include "services/accounts.h"

#include "abi/hash.h"

static uint64_t ledger_key(const Process *process, const Tool *tool) {
  return hash_number(tool->hash, process->recording->generation);
}

Ledger *ledger_find(Process *process, const Tool *tool) {
  return map_pointer(map_find(&process->services->ledgers, ledger_key(process, tool)));
}

static Ledger *open_ledger(const KitTool *kit, const Track *track) {
  Process *process = track->process;
  Lock lock;
  if (!track_lock(track, &lock))
    return NULL;
  Ledger *ledger = map_fill_slot(
      map_slot(&process->services->ledgers, ledger_key(process, track->tool), &process->heap),
      &process->heap, sizeof *ledger);
  if (ledger && !ledger->generation) {
    level_open(&ledger->level, kit, track);
    ledger->has_rows = kit->traits & COUNTS_AT_PATHS;
    ledger->generation = track->generation;
  }
  process_unlock(&lock);
  return ledger;
}

OwnAccounts *accounts_open(const KitTool *kit, ToolThread *bound) {
  Ledger *ledger = open_ledger(kit, &bound->track);
  OwnAccounts *own = ledger ? heap_allocate(&bound->track.process->heap, sizeof *own) : NULL;
  if (own) {
    own->ledger = ledger;
    tool_services(bound)->accounts = own;
  }
  return own;
}

static Account *create(Ledger *ledger, ToolThread *bound, uint32_t number_of_path) {
  Heap *heap = &bound->track.process->heap;
  const Path *path = path_by_number(bound->track.process, number_of_path);
  StoreRow *row =
      path && ledger->has_rows ? path_row(&tool_services(bound)->rows, &bound->track, path) : NULL;
  if (!path || (!row && ledger->has_rows))
    return NULL;
  uint32_t number = __atomic_add_fetch(&ledger->count, 1, __ATOMIC_RELAXED);
  Account *page = map_fill_slot(map_slot(&ledger->pages, number / ACCOUNTS_IN_PAGE, heap), heap,
                                ACCOUNTS_IN_PAGE * sizeof(Account));
  if (!page)
    return NULL;
  page[number % ACCOUNTS_IN_PAGE] = (Account){{.row = row}, number_of_path, number};
  return &page[number % ACCOUNTS_IN_PAGE];
}

Account *account_add(OwnAccounts *own, ToolThread *bound, uint32_t path) {
  uint64_t *slot = map_slot(&own->by_path, path, &bound->track.process->heap);
  if (slot && !map_pointer(slot))
    __atomic_store_n(slot, (uintptr_t)create(own->ledger, bound, path), __ATOMIC_RELEASE);
  return own->recent[path % RECENT_ACCOUNTS] = map_pointer(slot);
}
