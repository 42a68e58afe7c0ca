#include "counts.h"

void __instrumentor_pre_function(void) {
  loads_or_entries++;
}

void __instrumentor_post_function(void) {
  stores_or_exits++;
}
