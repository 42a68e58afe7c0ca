#include "report/passes/own_code.h"

#include "report/passes/origins.h"
#include "support/file.h"

typedef struct {
  Results *results;
  // From files to their Verdicts.
  Map verdicts;
  Locations made;
} Folder;

// What the request says of a file.
typedef enum { UNASKED, AS_USUAL, INCLUDED, EXCLUDED } Verdict;

static Verdict verdict_on(Folder *folder, const char *path) {
  const Request *request = folder->results->request;
  if (!map_get(&folder->verdicts, path))
    map_put(&folder->verdicts, path,
            map_number(!request_owns(request, path, true)   ? EXCLUDED
                       : request_owns(request, path, false) ? INCLUDED
                                                            : AS_USUAL));
  return (Verdict)(uintptr_t)map_get(&folder->verdicts, path);
}

// Counted calls stay unless they are excluded by name, since their lines of call are not known.
static bool is_own(Folder *folder, const Location *call) {
  Verdict verdict = verdict_on(folder, call->file);
  if (verdict == AS_USUAL && call->mapping)
    verdict = verdict_on(folder, call->mapping->object);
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
} Run;

// A region of OpenMP stands for the calls of its library, and for all that a wait does.
static void skip_openmp_runtime(Run *run) {
  if (is_openmp(run->before) && !string_equals(run->before->function, "omp parallel"))
    run->first = run->end;
  for (const Location *call = run->first; call != run->end; call++)
    if (is_of_openmp_runtime(call) && is_openmp(run->before)) {
      run->first = call + 1;
    } else if (is_of_openmp_runtime(call) && is_openmp(run->after)) {
      run->end = call;
      return;
    }
}

// With no own code on a path, what tells most is the library that it ends in.
static const Location *find_last_library(Run run) {
  const Location *call = run.end - 1;
  while (call != run.first && call[-1].mapping == call->mapping &&
         call[-1].category == call->category)
    call--;
  const char *object = call->mapping ? path_base_name(call->mapping->object) : "";
  // These start every thread.
  if (call != run.first && call[-1].origin == ORIGIN_LIBRARY &&
      !string_starts_with(object, "libc."))
    return call;
  for (call = run.end - 1; call != run.first && call->is_inlined;)
    call--;
  return call;
}

static void push_foreign(Folder *folder, Location call, Origin origin) {
  call.origin = (uint8_t)origin;
  if (call.mapping) {
    call.file = call.mapping->object;
    call.line = 0;
    call.mapping = NULL;
  }
  vector_push(&folder->made, call);
}

static void push_run(Folder *folder, Run run) {
  skip_openmp_runtime(&run);
  bool has_real_call = false;
  for (const Location *call = run.first; call != run.end; call++)
    has_real_call |= !call->is_inlined;
  if (run.first == run.end || (run.after && (!run.before || !has_real_call)))
    return;
  const Location *entry = run.before ? run.first : find_last_library(run), *library = entry;
  while (library != run.end && library->origin != ORIGIN_LIBRARY)
    library++;
  // The stubs through which a program calls libraries have no names.
  if (entry != library && (!run.before || (entry->origin && *entry->function != '[')))
    push_foreign(folder, *entry, ORIGIN_HEADER);
  if (library == run.end)
    return;
  push_foreign(folder, *library, ORIGIN_LIBRARY);
  if (library != entry) {
    vector_last(&folder->made)->call_file = no_text;
    vector_last(&folder->made)->call_line = 0;
  }
}

static void push_own(Folder *folder, Location call, const Location *entry) {
  if (call.origin == ORIGIN_HEADER)
    call.origin = ORIGIN_OWN;
  call.mapping = NULL;
  // If nothing stays of the run before it, the run's own call leads here.
  bool follows_foreign = folder->made.count && location_is_foreign(vector_last(&folder->made));
  if (entry) {
    call.call_file = follows_foreign || !folder->made.count || is_openmp(vector_last(&folder->made))
                         ? no_text
                         : entry->call_file;
    call.call_line = *call.call_file ? entry->call_line : 0;
    call.is_inlined &= !follows_foreign || vector_last(&folder->made)->is_inlined;
  }
  vector_push(&folder->made, call);
}

// `line` is the foreign one that the path had, or null.
static void push_leading_line(Folder *folder, Run run, const Location *line) {
  bool is_sampled = layout_has_sampled_lines(&folder->results->layout);
  const Location *own = run.before, *last = vector_last(&folder->made);
  if (!own || !run.first->call_line || is_openmp(last)) {
    if (line && last->origin != ORIGIN_LIBRARY && !is_openmp(last))
      vector_push(&folder->made, *line);
    return;
  }
  for (const Location *call = last + 1; call-- != folder->made.items;)
    if (!location_is_foreign(call) && !location_is_region(call)) {
      own = call;
      break;
    }
  Location leading = location_of_kind(is_sampled ? AT_SAMPLED_LINE : AT_LINE);
  bool names_library = is_sampled && last->origin == ORIGIN_LIBRARY;
  leading.function = names_library ? last->function : own->function;
  leading.category = names_library ? last->category : no_text;
  leading.file = run.first->call_file;
  leading.line = run.first->call_line;
  if (is_sampled || line)
    vector_push(&folder->made, leading);
}

static bool keeps_site(Folder *folder, const Location *site) {
  Verdict verdict = verdict_on(folder, site->file);
  if (verdict != AS_USUAL || !folder->results->layout.has_call_sites)
    return verdict != EXCLUDED;
  return site->line ? !file_is_foreign(site->file)
                    : *site->category || !function_is_foreign(site->function);
}

// rustc makes up a `main`, which has its library call the user's.
static const Location *skip_made_up_main(const Location *first, const Location *end) {
  for (const Location *call = first; call + 1 < end && (!call->line || location_is_foreign(call));
       call++)
    if (string_starts_with(call[1].function, "std::rt::lang_start"))
      return call + 1;
  return first;
}

static bool fold_record(void *context, Locations *frames, Record *record) {
  Folder *folder = context;
  if (frames->items[0].kind == AT_SITE)
    return keeps_site(folder, frames->items);
  const Location *line = location_is_line(vector_last(frames)) ? vector_last(frames) : NULL,
                 *end = frames->items + frames->count - (line != NULL);
  folder->made.count = 0;
  Run run = {.first = folder->results->request->has_all_files
                          ? frames->items
                          : skip_made_up_main(frames->items, end)};
  for (run.end = run.first; run.end != end; run.end++) {
    if (!is_own(folder, run.end))
      continue;
    run.after = run.end;
    push_run(folder, run);
    push_own(folder, *run.end, run.first == run.end ? NULL : run.first);
    run = (Run){run.end, run.end + 1, .end = run.end};
  }
  push_run(folder, run);
  if (run.first != end && (line || record_has_value(&folder->results->layout, record)))
    push_leading_line(folder, run, line);
  else if (line)
    vector_push(&folder->made, *line);
  // Its calls are not those of the function that is charged for it.
  if (run.first != end && !line && !end[-1].origin &&
      layout_inclusive_metrics(&folder->results->layout))
    record->values[CALLS_COLUMN] = 0;
  Locations old = *frames;
  *frames = folder->made;
  folder->made = old;
  return frames->count;
}

void own_code_apply(Results *results) {
  bool has_work = results->request->excluded.count || results->layout.has_call_sites;
  FOR_EACH_IN_POOL (const Location, location, &results->pending.locations)
    has_work |= location_is_foreign(location);
  if (!has_work)
    return;
  Folder folder = {.results = results};
  profile_rewrite(&results->pending, fold_record, &folder);
  map_finish(&folder.verdicts);
  vector_finish(&folder.made);
}
