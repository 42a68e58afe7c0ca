// The catalog of options in a config's "configuration" section.
#ifndef CATALOG_OPTIONS_H
#define CATALOG_OPTIONS_H

#include "catalog/hooks.h"

#define DEFAULT_PREFIX "__instrumentor_"

typedef enum {
  OPTION_RUNTIME_PREFIX,
  OPTION_RUNTIME_STUBS_FILE,
  OPTION_TARGET_REGEX,
  OPTION_FUNCTION_REGEX,
  OPTION_DEMANGLE_FUNCTION_NAMES,
  OPTION_HOST_ENABLED,
  OPTION_GPU_ENABLED,
  OPTION_RUNTIME_BITCODES,
  OPTION_RUNTIME_BITCODE,
  OPTION_INLINE_RUNTIME,
  OPTION_FUNCTION_EXCLUDE_REGEX,
  OPTION_FUNCTION_INCLUDE_REGEX,
  OPTION_MATCH_DEMANGLED_NAMES,
  OPTION_SOURCE_REGEX,
  OPTION_SOURCE_EXCLUDE_REGEX,
  OPTION_MIN_INSTRUCTIONS,
  OPTION_EXIT_ON_UNWIND,
  OPTION_SITE_STATE_SIZE,
  OPTION_SKIP_FINITE_RESULTS,
  OPTION_KEEP_INLINED_SOURCES,
  OPTION_MAX_INLINED_CALLS,
  OPTION_COUNT
} OptionId;

typedef enum {
  VALUE_BOOLEAN,
  VALUE_NUMBER,
  VALUE_STRING,
  VALUE_IDENTIFIER,
  VALUE_REGEX,
  VALUE_STRINGS,
} OptionType;

typedef struct {
  const char *name;
  OptionType type;
  Tier tier;
  const char *description;
  // Absent defaults are false, 0, "" and [].
  bool default_flag;
  const char *default_string;
  uint32_t maximum;
  // A shipped tool keeps its own value.
  bool shapes_runtime;
  // Read, but not written to new configs.
  bool is_alias;
} Option;

extern const Option options[OPTION_COUNT];

#endif
