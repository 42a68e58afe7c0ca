// What SanitizerCoverage and -finstrument-functions call. Their arguments are not needed.
#include "counts.h"

#define CALLBACKS(size)                                                                            \
  void __sanitizer_cov_load##size(void) {                                                          \
    loads_or_entries++;                                                                            \
  }                                                                                                \
  void __sanitizer_cov_store##size(void) {                                                         \
    stores_or_exits++;                                                                             \
  }

CALLBACKS(1)
CALLBACKS(2)
CALLBACKS(4)
CALLBACKS(8)
CALLBACKS(16)

void __cyg_profile_func_enter(void) {
  loads_or_entries++;
}

void __cyg_profile_func_exit(void) {
  stores_or_exits++;
}
