#include "report/passes/own_code.h"

#include "abi/c_library.h"
#include "report/passes/origins.h"
#include "support/file.h"

typedef struct {
  Results *results;
  // From files to their Verdicts.
  Map verdicts;
  Locations made;
} Shortener;

// What the request says of a file.
typedef enum { UNASKED, AS_USUAL, INCLUDED, EXCLUDED } Verdict;

static Verdict verdict_on(Shortener *shortener, const char *path) {
  const Request *request = shortener->results->request;
  if (!map_get(&shortener->verdicts, path))
    map_put(&shortener->verdicts, path,
            map_number(!request_owns(request, path, true)   ? EXCLUDED
                       : request_owns(request, path, false) ? INCLUDED
                                                            : AS_USUAL));
  return (Verdict)(uintptr_t)map_get(&shortener->verdicts, path);
}

// Counted calls stay unless they are excluded by name, since their lines of call are not known.
static bool is_own(Shortener *shortener, const Location *call) {
  Verdict verdict = verdict_on(shortener, call->file);
  if (verdict == AS_USUAL && call->mapping)
    verdict = verdict_on(shortener, call->mapping->object);
  return verdict == AS_USUAL ? !location_is_foreign(call) : verdict == INCLUDED;
}

static bool is_of_openmp_runtime(const Location *call) {
  const char *object = call->mapping ? path_base_name(call->mapping->object) : "";
  return string_starts_with(call->function, "__kmp") || string_starts_with(object, "libomp") ||
         string_starts_with(object, "libiomp");
}

static bool is_openmp(const Location *call) {
  return call && call->kind == AT_CALL && string_equals(call->category, "openmp");
}

// Foreign calls in a row, and what is on either side of them, if anything.
typedef struct {
  const Location *before, *first, *end, *after;
} Stretch;

// A region of OpenMP stands for the calls of its library, and for all that a wait does.
static void skip_openmp_runtime(Stretch *stretch) {
  if (is_openmp(stretch->before) && !string_equals(stretch->before->function, "omp parallel") &&
      !string_equals(stretch->before->function, "omp teams"))
    stretch->first = stretch->end;
  for (const Location *call = stretch->first; call != stretch->end; call++)
    if (is_of_openmp_runtime(call) && is_openmp(stretch->before)) {
      stretch->first = call + 1;
    } else if (is_of_openmp_runtime(call) && is_openmp(stretch->after)) {
      stretch->end = call;
      return;
    }
}

// With no own code on a path, what tells most is the library that it ends in.
static const Location *find_last_library(Stretch stretch) {
  const Location *call = stretch.end - 1;
  while (call != stretch.first && call[-1].mapping == call->mapping &&
         call[-1].category == call->category)
    call--;
  const char *object = call->mapping ? path_base_name(call->mapping->object) : "";
  // These start every thread.
  if (call != stretch.first && call[-1].origin == ORIGIN_LIBRARY && !names_c_library(object))
    return call;
  for (call = stretch.end - 1; call != stretch.first && call->is_inlined;)
    call--;
  return call;
}

static void push_foreign(Shortener *shortener, Location call, Origin origin) {
  call.origin = (uint8_t)origin;
  if (call.mapping) {
    call.file = call.mapping->object;
    call.line = 0;
    call.mapping = NULL;
  }
  vector_push(&shortener->made, call);
}

// A stripped plugin may be entered by a function that has no name, and only pass the call on.
static const Location *first_named(const Location *library, const Location *end) {
  for (const Location *call = library; call != end; call++)
    if (call->origin == ORIGIN_LIBRARY && *call->function != '[')
      return call;
  return library;
}

static void push_stretch(Shortener *shortener, Stretch stretch) {
  skip_openmp_runtime(&stretch);
  if (stretch.first == stretch.end || (stretch.after && !stretch.before))
    return;
  const Location *entry = stretch.before ? stretch.first : find_last_library(stretch),
                 *library = entry;
  while (library != stretch.end && library->origin != ORIGIN_LIBRARY)
    library++;
  // The stubs through which a program calls libraries have no names.
  if (entry != library && (!stretch.before || (entry->origin && *entry->function != '[')))
    push_foreign(shortener, *entry, ORIGIN_HEADER);
  if (library == stretch.end)
    return;
  push_foreign(shortener, *first_named(library, stretch.end), ORIGIN_LIBRARY);
  vector_last(&shortener->made)->call_file = library == entry ? entry->call_file : no_text;
  vector_last(&shortener->made)->call_line = library == entry ? entry->call_line : 0;
}

static void push_own(Shortener *shortener, Location call, const Location *entry) {
  if (call.origin == ORIGIN_HEADER)
    call.origin = ORIGIN_OWN;
  call.mapping = NULL;
  // If nothing stays of the stretch before it, the stretch's own call leads here.
  bool follows_foreign =
      shortener->made.count && location_is_foreign(vector_last(&shortener->made));
  if (entry) {
    call.call_file =
        follows_foreign || !shortener->made.count || is_openmp(vector_last(&shortener->made))
            ? no_text
            : entry->call_file;
    call.call_line = *call.call_file ? entry->call_line : 0;
  }
  vector_push(&shortener->made, call);
}

// `line` is the foreign one that the path had, or null.
static void push_leading_line(Shortener *shortener, Stretch stretch, const Location *line) {
  bool is_sampled = layout_has_sampled_lines(&shortener->results->layout);
  const Location *own = stretch.before, *last = vector_last(&shortener->made);
  if (!own || !(stretch.first->call_line || (own->line && own->origin)) || is_openmp(last)) {
    if (line && last->origin != ORIGIN_LIBRARY && !is_openmp(last))
      vector_push(&shortener->made, *line);
    return;
  }
  for (const Location *call = last + 1; call-- != shortener->made.items;)
    if (!location_is_foreign(call) && !location_is_region(call)) {
      own = call;
      break;
    }
  Location leading = location_of_kind(is_sampled ? AT_SAMPLED_LINE : AT_LINE);
  bool names_library = is_sampled && last->origin == ORIGIN_LIBRARY;
  leading.function = names_library ? last->function : own->function;
  leading.category = names_library ? last->category : no_text;
  leading.file = stretch.first->call_line ? stretch.first->call_file : own->file;
  leading.line = stretch.first->call_line;
  if (is_sampled || line || own->origin)
    vector_push(&shortener->made, leading);
}

// Other tools keep their sites in foreign files, since no own line would get those counts.
static bool has_foreign_sites(const Layout *layout) {
  return layout->has_call_sites || layout_is_of_coverage(layout);
}

static bool site_is_foreign(const Location *site) {
  return site->line ? file_is_foreign(site->file)
                    : !*site->category && function_is_foreign(site->function);
}

static bool keeps_site(Shortener *shortener, const Location *site, const Record *record) {
  Results *results = shortener->results;
  Verdict verdict = verdict_on(shortener, site->file);
  if (verdict != AS_USUAL || !has_foreign_sites(&results->layout) || !site_is_foreign(site))
    return verdict != EXCLUDED;
  for (unsigned i = 0; results->layout.has_call_sites && i < results->layout.metrics.count; i++)
    results->foreign[i] += record->values[i];
  return false;
}

// rustc makes up a `main`, which has its library call the user's.
static const Location *skip_made_up_main(const Location *first, const Location *end) {
  for (const Location *call = first; call + 1 < end && (!call->line || location_is_foreign(call));
       call++)
    if (string_starts_with(call[1].function, "std::rt::lang_start"))
      return call + 1;
  return first;
}

// A recursion with no own code further in is foreign, and its label must not be charged for it.
static void drop_foreign_recursion(Shortener *shortener, Locations *frames) {
  for (size_t i = frames->count; i--;) {
    Location *frame = &frames->items[i];
    if (i && string_equals(frame->function, RESULT_RECURSION))
      memmove(frame, frame + 1, (--frames->count - i) * sizeof *frame);
    else if (!location_is_line(frame) && is_own(shortener, frame))
      return;
  }
}

static bool shorten_record(void *context, Locations *frames, Record *record) {
  Shortener *shortener = context;
  if (frames->items[0].kind == AT_SITE) {
    bool is_kept = keeps_site(shortener, frames->items, record);
    shortener->results->has_own_sites |= is_kept;
    return is_kept;
  }
  drop_foreign_recursion(shortener, frames);
  const Location *line = location_is_line(vector_last(frames)) ? vector_last(frames) : NULL,
                 *end = frames->items + frames->count - (line != NULL);
  shortener->made.count = 0;
  Stretch stretch = {.first = shortener->results->request->has_all_files
                                  ? frames->items
                                  : skip_made_up_main(frames->items, end)};
  for (stretch.end = stretch.first; stretch.end != end; stretch.end++) {
    if (!is_own(shortener, stretch.end))
      continue;
    stretch.after = stretch.end;
    push_stretch(shortener, stretch);
    push_own(shortener, *stretch.end, stretch.first == stretch.end ? NULL : stretch.first);
    stretch = (Stretch){stretch.end, stretch.end + 1, .end = stretch.end};
  }
  push_stretch(shortener, stretch);
  if (stretch.first != end && (line || record_has_value(&shortener->results->layout, record)))
    push_leading_line(shortener, stretch, line);
  else if (line)
    vector_push(&shortener->made, *line);
  // A foreign function's calls are not those of the function that is charged for it.
  if (stretch.first != end && !line && !end[-1].origin &&
      layout_inclusive_metrics(&shortener->results->layout))
    record->values[CALLS_COLUMN] = 0;
  Locations old = *frames;
  *frames = shortener->made;
  shortener->made = old;
  return frames->count;
}

void own_code_apply(Results *results) {
  bool has_work = results->request->excluded.count || has_foreign_sites(&results->layout);
  FOR_EACH_IN_POOL (const Location, location, &results->pending.locations)
    has_work |= location_is_foreign(location);
  if (!has_work)
    return;
  Shortener shortener = {.results = results};
  profile_rewrite(&results->pending, shorten_record, &shortener);
  map_finish(&shortener.verdicts);
  vector_finish(&shortener.made);
}
