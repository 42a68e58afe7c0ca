// An account is one thread's row for one path. It has a number, so that a block can name it, and it
// holds that row's part of the tool's level.
#ifndef RT_SERVICES_ACCOUNTS_H
#define RT_SERVICES_ACCOUNTS_H

#include "services/levels.h"
#include "services/paths.h"

typedef struct Account {
  LevelPart part;
  uint32_t path, number;
} Account;

// The accounts of one tool, in one recording.
typedef struct Ledger {
  Level level;
  uint32_t generation, count;
  // Else the tool only asks which path a block has.
  bool has_rows;
  // From the numbers of accounts, less their last bits, to arrays of them.
  Map pages;
} Ledger;

enum { ACCOUNTS_IN_PAGE = 128, RECENT_ACCOUNTS = 256 };

// What a thread keeps to find its accounts.
typedef struct OwnAccounts {
  Ledger *ledger;
  // While a tool is told of a block: the block's account, which may be another thread's.
  Account *of_block;
  Map by_path;
  Account *recent[RECENT_ACCOUNTS];
} OwnAccounts;

// These are for the calling thread, and are null if there is no room.
OwnAccounts *accounts_open(const KitTool *kit, ToolThread *bound);
Account *account_add(OwnAccounts *own, ToolThread *bound, uint32_t path);
// Null if the tool has no accounts in the current recording.
Ledger *ledger_find(Process *process, const Tool *tool);

// The number is that of an account in the ledger.
static inline Account *account_by_number(const Ledger *ledger, uint32_t number) {
  Account *page = map_pointer(map_find(&ledger->pages, number / ACCOUNTS_IN_PAGE));
  return &page[number % ACCOUNTS_IN_PAGE];
}

static inline OwnAccounts *accounts_of(const KitTool *kit, ToolThread *bound) {
  OwnAccounts *own = tool_services(bound)->accounts;
  return LIKELY(own && own->ledger->generation == bound->track.generation)
             ? own
             : accounts_open(kit, bound);
}

static inline bool accounts_block_has_path(const OwnAccounts *own, uint32_t path) {
  return own->of_block && own->of_block->path == path;
}

// Null if there is no room, or no such path.
static inline Account *account_of(OwnAccounts *own, ToolThread *bound, uint32_t path) {
  if (accounts_block_has_path(own, path))
    return own->of_block;
  Account *account = own->recent[path % RECENT_ACCOUNTS];
  return LIKELY(account && account->path == path) ? account : account_add(own, bound, path);
}

#endif
