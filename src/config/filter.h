// The filter language, which decides at rewrite time whether a site is instrumented.
#ifndef CONFIG_FILTER_H
#define CONFIG_FILTER_H

#include "catalog/signature.h"

enum { FILTER_DEEPEST_NESTING = 200 };

__extension__ typedef __int128 FilterInteger;
#define FILTER_INTEGER_MAX ((((FilterInteger)1 << 126) - 1) * 2 + 1)

typedef struct Filter Filter;

typedef struct {
  Text message;
  size_t offset;
} FilterError;

// Parses and type-checks `source` for the hook. `origin` says where the user wrote it. Returns
// null for a blank filter, and also on failure, when the error's message is set.
Filter *filter_parse(const char *source, const Choice *choice, const char *origin,
                     FilterError *error);
void filter_free(Filter *filter);

// What is known of one name at one site. A pointer is an integer: 0 if null, else 1.
typedef struct {
  bool is_known;
  FilterInteger integer;
  const char *string;
  // Unless it is 0, an earlier release gave this in the place of `integer`, and it is equal too.
  FilterInteger earlier;
} FilterValue;

typedef FilterValue FilterLookup(void *site, const Argument *name);

// False only if the filter is certainly false. A null filter admits everything.
bool filter_admits(const Filter *filter, FilterLookup *lookup, void *site);

#endif
