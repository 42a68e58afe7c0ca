#include "catalog/options.h"

// Rows leave out the columns that do not apply to them.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
const Option options[OPTION_COUNT] = {
  [OPTION_RUNTIME_PREFIX] = {"runtime_prefix", VALUE_IDENTIFIER, TIER_BASE, "Starts the name of every hook. Functions and globals whose names start with it are not instrumented.", .default_string = DEFAULT_PREFIX, .shapes_runtime = true},
  [OPTION_RUNTIME_STUBS_FILE] = {"runtime_stubs_file", VALUE_STRING, TIER_BASE, "If set, rewriting also writes the stubs to this file, and the helpers to a .h file beside it.", .shapes_runtime = true},
  [OPTION_TARGET_REGEX] = {"target_regex", VALUE_REGEX, TIER_BASE, "A module whose target triple does not match passes through unchanged."},
  [OPTION_FUNCTION_REGEX] = {"function_regex", VALUE_REGEX, TIER_BASE, "Only functions whose symbol name matches are instrumented."},
  [OPTION_DEMANGLE_FUNCTION_NAMES] = {"demangle_function_names", VALUE_BOOLEAN, TIER_BASE, "Hooks receive the names of C++ and Rust functions demangled. A global variable's name stays its symbol.", .default_flag = true},
  [OPTION_HOST_ENABLED] = {"host_enabled", VALUE_BOOLEAN, TIER_BASE, "Instrument modules for targets other than GPUs.", .default_flag = true},
  [OPTION_GPU_ENABLED] = {"gpu_enabled", VALUE_BOOLEAN, TIER_BASE, "Instrument amdgcn, r600 and nvptx modules.", .default_flag = true},
  [OPTION_RUNTIME_BITCODES] = {"runtime_bitcodes", VALUE_STRINGS, TIER_LLVM, "Runtimes to link in, as with --runtime. Each is looked for in the current folder, then beside the config.", .shapes_runtime = true},
  [OPTION_RUNTIME_BITCODE] = {"runtime_bitcode", VALUE_STRING, TIER_LLVM, "One more runtime to link in.", .is_alias = true, .shapes_runtime = true},
  [OPTION_INLINE_RUNTIME] = {"inline_runtime", VALUE_BOOLEAN, TIER_LLVM, "Inline the hooks of a linked runtime.", .default_flag = true, .shapes_runtime = true},
  [OPTION_FUNCTION_EXCLUDE_REGEX] = {"function_exclude_regex", VALUE_REGEX, TIER_OURS, "Functions whose symbol name matches are not instrumented."},
  [OPTION_FUNCTION_INCLUDE_REGEX] = {"function_include_regex", VALUE_REGEX, TIER_OURS, "Functions whose symbol name matches are exempt from min_instructions."},
  [OPTION_MATCH_DEMANGLED_NAMES] = {"match_demangled_names", VALUE_BOOLEAN, TIER_OURS, "The function regexes see demangled names."},
  [OPTION_SOURCE_REGEX] = {"source_regex", VALUE_REGEX, TIER_OURS, "Only functions defined in a file whose path matches are instrumented."},
  [OPTION_SOURCE_EXCLUDE_REGEX] = {"source_exclude_regex", VALUE_REGEX, TIER_OURS, "Functions defined in a file whose path matches are not instrumented."},
  [OPTION_MIN_INSTRUCTIONS] = {"min_instructions", VALUE_NUMBER, TIER_OURS, "Functions with fewer instructions are not instrumented, unless they hold a loop.", .maximum = INT32_MAX},
  [OPTION_EXIT_ON_UNWIND] = {"exit_on_unwind", VALUE_BOOLEAN, TIER_OURS, "post_function also runs when an exception passes through the function.", .shapes_runtime = true},
  [OPTION_SITE_STATE_SIZE] = {"site_state_size", VALUE_NUMBER, TIER_OURS, "Bytes of zeroed, writable, 8-aligned storage for each site.", .maximum = 1 << 20, .shapes_runtime = true},
  [OPTION_SKIP_FINITE_RESULTS] = {"skip_finite_results", VALUE_BOOLEAN, TIER_OURS, "A post hook on floating-point arithmetic need not run if its result is finite. See instrumentor-kit(7).", .shapes_runtime = true},
  [OPTION_KEEP_INLINED_SOURCES] = {"keep_inlined_sources", VALUE_BOOLEAN, TIER_OURS, "A function is exempt from source_exclude_regex if code from a file that does not match is inlined in it."},
  [OPTION_MAX_INLINED_CALLS] = {"max_inlined_calls", VALUE_NUMBER, TIER_OURS, "A hook is not inlined in a function that calls it more often than this, which keeps huge functions quick to compile. 0 is no limit.", .maximum = INT32_MAX, .shapes_runtime = true},
};
// clang-format on
