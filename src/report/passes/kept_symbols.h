// What llvm-symbolizer has said of the addresses in a run's results, so that they need no binary.
#ifndef REPORT_PASSES_KEPT_SYMBOLS_H
#define REPORT_PASSES_KEPT_SYMBOLS_H

#include "support/json.h"
#include "support/map.h"

// A zeroed one is empty.
typedef struct {
  // An object whose keys are an identity and an address, and whose values are lists of frames.
  cJSON *answers;
  StringMap by_key;
  // Otherwise kept_symbols_add does nothing.
  bool takes_more;
} KeptSymbols;

// A damaged file gets a warning, since the binaries may still be there.
void kept_symbols_read(KeptSymbols *symbols, const char *path);
// It writes nothing if there is none.
void kept_symbols_write(const KeptSymbols *symbols, const char *path);
// Null if there is none.
const cJSON *kept_symbols_find(const KeptSymbols *symbols, const char *identity, uint64_t address);
// It takes a copy.
void kept_symbols_add(KeptSymbols *symbols, const char *identity, uint64_t address,
                      const cJSON *frames);
void kept_symbols_finish(KeptSymbols *symbols);

#endif
