#include "report/passes/call_sites.h"

#include "abi/c_library.h"
#include "abi/categories.h"
#include "catalog/categories.h"
#include "report/passes/functions.h"
#include "report/passes/origins.h"
#include "support/file.h"

#include <dlfcn.h>
#include <instrumentor/tool.h>

// The call sites of one line, or of a whole function, which then has no file.
typedef struct {
  const char *function, *file;
  uint64_t line;
  Locations sites;
  bool has_indirect_call;
} CallSites;

enum { LONGEST_CHAIN = 4 };

// Call sites, each in the callee of the one before. The last calls the frame that is on the stack.
typedef struct {
  const Location *sites[LONGEST_CHAIN];
  size_t count;
} Chain;

// What lies between a line and the next frame. Many paths have the same.
typedef struct {
  const CallSites *line;
  const char *callee;
  bool is_known;
  Chain chain;
} Gap;

typedef struct {
  Results *results;
  Functions functions;
  Pool call_sites, gaps;
  Categorizer categorizer;
  // From names to those of their categories.
  Map categories;
  // Holds the callees that are kernels.
  Map kernels;
  Locations made;
} Mender;

static CallSites key_of_line(const char *function, const char *file, uint32_t line) {
  return line ? (CallSites){.file = file, .line = line} : (CallSites){.function = function};
}

static void add_site(Mender *mender, CallSites key, const Location *site) {
  CallSites *calls = pool_get(&mender->call_sites, &key);
  Location call = *site;
  // The C library has one function for both, and the optimiser turns many a memcmp into a bcmp.
  if (string_equals(call.label, "bcmp"))
    call.label = results_intern(mender->results, "memcmp");
  if (string_equals(call.label, INSTRUMENTOR_INDIRECT_CALLEE))
    calls->has_indirect_call = true;
  else
    vector_push(&calls->sites, call);
}

static const char *category_of(Mender *mender, const char *name) {
  if (!map_get(&mender->categories, name)) {
    const char *category = category_name(map_get(&mender->kernels, name)
                                             ? INSTRUMENTOR_CATEGORY_GPU
                                             : (unsigned)categorize(&mender->categorizer, name));
    map_put(&mender->categories, name,
            (void *)results_intern(mender->results, *category ? category : "library"));
  }
  return map_get(&mender->categories, name);
}

static bool is_plain_library(const char *category) {
  return string_equals(category, "library");
}

// As write is in __GI___libc_write, MPI_Send in PMPI_Send, sin in __sin_fma, cbrt in cbrtf64, and
// futex in syscall.
static bool is_inner_name(const char *symbol, const char *callee) {
  if (string_equals(callee, "futex"))
    return string_equals(symbol, "syscall");
  // glibc has one function for both.
  if (string_is_one_of(callee, "memcpy memmove") &&
      (string_starts_with(symbol, "__memcpy_") || string_starts_with(symbol, "__memmove_")))
    return true;
  size_t length = strlen(callee);
  if (string_ends_with(symbol, callee) && strlen(symbol) > length)
    return strchr("_Pp", symbol[strlen(symbol) - length - 1]);
  const char *start = symbol + (string_starts_with(symbol, "__GI_") ? strlen("__GI_") : 0);
  start += strspn(start, "_");
  return string_starts_with(start, callee) && ((start != symbol && start[length] == '_') ||
                                               string_is_one_of(start + length, "f32x f64"));
}

static bool launches_kernels(const char *function) {
  return strstr(function, "Launch") || string_equals(function, "__tgt_target_kernel");
}

static const Location *find_call_of(const Mender *mender, const CallSites *calls,
                                    const Location *frame) {
  const Location *found = NULL;
  bool has_several_kernels = false;
  FOR_EACH (site, &calls->sites) {
    if (site->label == frame->function)
      return site;
    bool is_kernel = map_get(&mender->kernels, site->label);
    if (frame->origin != ORIGIN_LIBRARY ||
        !(is_kernel ? launches_kernels(frame->function)
                    : is_inner_name(frame->function, site->label)))
      continue;
    has_several_kernels |= is_kernel && found && found->label != site->label;
    found = found ? found : site;
  }
  return has_several_kernels ? NULL : found;
}

// Counts the chains from these sites to the frame, and keeps the last in `found`. A call through a
// pointer may start one too, which is not kept.
static size_t find_chains(Mender *mender, const CallSites *calls, const Location *frame,
                          Chain chain, Chain *found) {
  if (!calls || chain.count++ == LONGEST_CHAIN)
    return 0;
  if ((chain.sites[chain.count - 1] = find_call_of(mender, calls, frame))) {
    *found = chain;
    return 1;
  }
  size_t count = calls->has_indirect_call;
  const char *last = NULL;
  FOR_EACH (site, &calls->sites) {
    if (count > 1)
      break;
    chain.sites[chain.count - 1] = site;
    if (site->label != last)
      count +=
          find_chains(mender, pool_find(&mender->call_sites, &(CallSites){.function = site->label}),
                      frame, chain, found);
    last = site->label;
  }
  return count;
}

// No call site counts these, since they stand for intrinsics or operators.
static bool may_be_called_by_compiler(const Location *frame) {
  const char *object = frame->mapping ? path_base_name(frame->mapping->object) : "";
  return strstr(frame->function, "mem") || strstr(frame->function, "tls_get") ||
         string_starts_with(object, "libm.") || string_starts_with(object, "libmvec.") ||
         string_starts_with(object, "libgcc_s.") || string_starts_with(object, "libatomic.");
}

// The first site, if all have one callee.
static const Location *only_call_of(const CallSites *calls) {
  if (!calls || calls->has_indirect_call)
    return NULL;
  FOR_EACH (site, &calls->sites)
    if (site->label != calls->sites.items[0].label)
      return NULL;
  return calls->sites.items;
}

// A line's only callee has led to the frame, even if its name does not show how.
static Chain follow_only_calls(Mender *mender, const CallSites *line, const Location *frame) {
  const Location *site = may_be_called_by_compiler(frame) ? NULL : only_call_of(line);
  if (!site)
    return (Chain){0};
  bool is_counted = map_get(&mender->functions.by_name, site->label);
  if (frame->origin != ORIGIN_LIBRARY)
    return (Chain){{site}, is_counted};
  // Code with no name may be a memcpy of the line's own.
  if (is_counted && *frame->function == '[')
    return (Chain){0};
  Chain chain = {0};
  while (site && chain.count < LONGEST_CHAIN) {
    chain.sites[chain.count++] = site;
    site = only_call_of(pool_find(&mender->call_sites, &(CallSites){.function = site->label}));
  }
  return chain;
}

// If the last site has another callee than the frame, that callee led to it in some unknown way.
static Chain find_chain(Mender *mender, const CallSites *line, const Location *frame) {
  Chain chain = {0};
  size_t count = find_chains(mender, line, frame, chain, &chain);
  return count == 1 && chain.count ? chain : follow_only_calls(mender, line, frame);
}

static Chain chain_to(Mender *mender, const Location *caller, const Location *frame) {
  CallSites key = key_of_line(caller->function, frame->call_file, frame->call_line);
  const CallSites *line = pool_find(&mender->call_sites, &key);
  if (!line)
    return (Chain){0};
  // Where there are lines, one that is missing has been merged with others, and could be any.
  if (!frame->call_line && caller->line) {
    const Location *site = find_call_of(mender, line, frame);
    return (Chain){{site}, site != NULL};
  }
  Gap *gap = pool_get(&mender->gaps, &(Gap){line, .callee = frame->function});
  if (!gap->is_known)
    gap->chain = find_chain(mender, line, frame);
  gap->is_known = true;
  return gap->chain;
}

static void called_at(Location *call, const char *file, uint32_t line) {
  call->call_file = line ? file : no_text;
  call->call_line = line;
}

// When the device is the CPU, a region's code is on the stack under its launch. Its calls have the
// launch's line, and must not be taken for another launch.
static bool is_launched_already(const Mender *mender, const char *kernel) {
  if (map_get(&mender->kernels, kernel))
    FOR_EACH (call, &mender->made)
      if (call->function == kernel)
        return true;
  return false;
}

// A tail call may lead from another library into the C library, as from operator delete to free.
// Our own C library stands for the program's, since they have nearly the same functions.
static bool can_be_in_object_of(const Location *frame, const char *callee) {
  void *c_library = frame->mapping && names_c_library(frame->mapping->object)
                        ? dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
  return !c_library || dlsym(c_library, callee);
}

static void push_chain(Mender *mender, Chain chain, Location *frame) {
  for (size_t i = 0; i < chain.count && !is_launched_already(mender, chain.sites[i]->label); i++) {
    const Location *site = chain.sites[i],
                   *counted = functions_find(&mender->functions, site->label, site->file, 0, false);
    if (i)
      called_at(frame, site->file, site->line);
    bool enters_library = !counted && frame->origin == ORIGIN_LIBRARY && i + 1 == chain.count;
    // A function that has a category is shown with no library.
    if (enters_library && (!is_plain_library(category_of(mender, site->label)) ||
                           can_be_in_object_of(frame, site->label)))
      frame->function = site->label;
    if (enters_library || frame->function == site->label)
      return;
    Location call = location_of_kind(AT_CALL);
    call.function = site->label;
    call.file = counted ? counted->file : no_text;
    call.line = counted ? counted->line : 0;
    call.origin = file_is_foreign(call.file) ? ORIGIN_HEADER : ORIGIN_OWN;
    called_at(&call, frame->call_file, frame->call_line);
    vector_push(&mender->made, call);
    called_at(frame, no_text, 0);
  }
}

// What has a category is one row with the calls of that name, from whichever library.
static void categorize_call(Mender *mender, Location *frame, const Location *caller) {
  if (caller && caller->origin == ORIGIN_LIBRARY && !is_plain_library(caller->category)) {
    frame->category = caller->category;
    return;
  }
  frame->category = category_of(mender, frame->function);
  if (!is_plain_library(frame->category)) {
    frame->file = no_text;
    frame->line = 0;
    frame->mapping = NULL;
  }
}

// Rust's standard library, or a static libc++, lies in the program's own file.
static bool is_of_linked_library(Mender *mender, const Location *frame) {
  return frame->origin == ORIGIN_HEADER &&
         (!frame->is_inlined || strstr(frame->function, "futex::futex_wait")) &&
         !map_get(&mender->functions.by_name, frame->function) &&
         !is_plain_library(category_of(mender, frame->function));
}

static bool counts_calls_of_callee(const Record *record) {
  const Location *site = record->path->location;
  return site->kind == AT_SITE && *site->label && record->present & 1U << CALLS_COLUMN;
}

// Calls are counted at their site only for a callee that has a category. So one whose name has none
// is a kernel.
static void find_kernels(Mender *mender) {
  FOR_EACH_IN_POOL (const Record, record, &mender->results->pending.records) {
    const char *callee = record->path->location->label;
    if (counts_calls_of_callee(record) && record->values[CALLS_COLUMN] &&
        is_plain_library(category_of(mender, callee)))
      map_put(&mender->kernels, callee, (void *)callee);
  }
  map_finish(&mender->categories);
}

// The calls of a library's function are counted where they are made, and move to its own row.
static void move_calls_of_libraries(Mender *mender) {
  enum { CALLS = 1U << CALLS_COLUMN };
  Profile *profile = &mender->results->pending;
  FOR_EACH_IN_POOL (Record, record, &profile->records) {
    const Location *site = record->path->location;
    if (!counts_calls_of_callee(record))
      continue;
    Location callee = location_of_kind(AT_SITE);
    callee.function = site->label;
    callee.category = category_of(mender, site->label);
    if (!map_get(&mender->functions.by_name, callee.function)) {
      Record *own = profile_record(profile, profile_path(profile, NULL, &callee), record->owner);
      layout_add_values(profile->layout, own->values, &own->present, record->values, CALLS);
    }
    record->values[CALLS_COLUMN] = 0;
    record->present &= ~(MetricSet)CALLS;
  }
}

static void caution_of_device_code(Results *results) {
  static const char caution[] = "Target regions ran on this processor; the times include their "
                                "code, but the calls are only the host's";
  texts_add(&results->cautions, results_intern(results, caution));
}

static bool mend_record(void *context, Locations *frames, Record *record) {
  Mender *mender = context;
  if (frames->items[0].kind == AT_SITE)
    return record->present;
  mender->made.count = 0;
  FOR_EACH (frame, frames) {
    const Location *caller = mender->made.count ? vector_last(&mender->made) : NULL;
    while (caller && caller != mender->made.items && location_is_region(caller))
      caller--;
    if (!frame->is_from_report && is_of_linked_library(mender, frame))
      frame->origin = ORIGIN_LIBRARY;
    if (caller && caller->origin && frame->origin && !frame->is_inlined &&
        caller->origin != ORIGIN_LIBRARY && !frame->is_from_report)
      push_chain(mender, chain_to(mender, caller, frame), frame);
    // Only an earlier report still knows which callees were kernels.
    bool keeps_category = frame->is_from_report && string_equals(frame->category, "gpu");
    frame->is_from_report = false;
    if (frame->kind == AT_CALL && is_launched_already(mender, frame->function))
      caution_of_device_code(mender->results);
    if (frame->origin == ORIGIN_LIBRARY && !keeps_category)
      categorize_call(mender, frame, mender->made.count ? vector_last(&mender->made) : NULL);
    // The messages of MPI are counted under such a call.
    if (frame->kind == AT_CALL && !frame->origin && string_equals(frame->category, "mpi"))
      frame->origin = ORIGIN_LIBRARY;
    vector_push(&mender->made, *frame);
  }
  Locations old = *frames;
  *frames = mender->made;
  mender->made = old;
  return true;
}

void call_sites_apply(Results *results) {
  Mender mender = {results,
                   functions_of(&results->pending),
                   {offsetof(CallSites, sites), .item_size = sizeof(CallSites)},
                   .gaps = {offsetof(Gap, is_known), .item_size = sizeof(Gap)}};
  FOR_EACH_IN_POOL (const Location, site, &results->pending.locations) {
    if (site->kind != AT_SITE || !*site->label)
      continue;
    add_site(&mender, key_of_line(site->function, site->file, site->line), site);
    if (site->line)
      add_site(&mender, key_of_line(site->function, NULL, 0), site);
  }
  find_kernels(&mender);
  move_calls_of_libraries(&mender);
  profile_rewrite(&results->pending, mend_record, &mender);
  FOR_EACH_IN_POOL (CallSites, calls, &mender.call_sites)
    vector_finish(&calls->sites);
  pool_finish(&mender.call_sites);
  pool_finish(&mender.gaps);
  functions_finish(&mender.functions);
  categorizer_finish(&mender.categorizer);
  map_finish(&mender.categories);
  map_finish(&mender.kernels);
  vector_finish(&mender.made);
}
