#include "report/passes/symbolize.h"

#include "catalog/options.h"
#include "report/passes/functions.h"
#include "report/passes/origins.h"
#include "report/passes/short_name.h"
#include "support/file.h"

typedef struct {
  Symbolizer *symbolizer;
  Results *results;
  Functions functions;
  // From the debug info's paths of files to those that sites have, where they differ.
  Map site_files;
  // From Codes to their Locations, one for each frame.
  Map calls;
  VECTOR(Location *) all_calls;
  // The path that is being made, and what its innermost frame is running.
  Locations made;
  const char *at_file;
  uint32_t at_line;
} Namer;

static bool is_ours(const char *function) {
  return string_starts_with(function, DEFAULT_PREFIX);
}

static Origin origin_of(const Namer *namer, const Code *code, const SourceFrame *frame,
                        bool is_counted) {
  const char *object = code->mapping->object;
  bool has_source = frame->line || frame->at_line || code->frames.count > 1;
  if (!is_counted && object_is_of_system(object) && object_is_library(object))
    return ORIGIN_LIBRARY;
  if (has_source || (is_counted && *frame->file))
    return file_is_foreign(frame->file) || (!has_source && function_is_foreign(frame->function))
               ? ORIGIN_HEADER
               : ORIGIN_OWN;
  ObjectState state = symbolizer_state(namer->symbolizer, code->mapping);
  if (!is_counted && object_is_library(object))
    return ORIGIN_LIBRARY;
  if (!*frame->function)
    return state == OBJECT_WITH_LINES ? ORIGIN_HEADER : ORIGIN_OWN;
  if (function_is_foreign(frame->function))
    return ORIGIN_HEADER;
  // Beside code that has lines or hooks, one with neither has come from an archive. A call on the
  // stack may be older than the counts, though, as after a fork.
  bool may_lack_count = namer->results->layout.has_call_sites || !namer->functions.lists.count;
  bool may_be_own =
      state != OBJECT_WITH_LINES && may_lack_count && !string_starts_with(frame->function, "__");
  return is_counted || may_be_own ? ORIGIN_OWN : ORIGIN_LIBRARY;
}

static const char *name_after_object(Results *results, const char *path) {
  const char *object = path_base_name(path);
  char *name = *object == '[' ? string_copy(object) : string_format("[%s]", object);
  const char *kept = results_intern(results, name);
  free(name);
  return kept;
}

static const char *file_as_in_sites(const Namer *namer, const char *file) {
  const char *other = map_get(&namer->site_files, file);
  return other ? other : file;
}

static void match_files(Namer *namer) {
  FOR_EACH_IN_POOL (const Code, code, &namer->symbolizer->codes)
    FOR_EACH (frame, &code->frames) {
      const Location *counted =
          functions_find(&namer->functions, frame->function, frame->file, frame->line, true);
      if (counted && counted->line && frame->line && counted->file != frame->file)
        map_put(&namer->site_files, frame->file, (void *)counted->file);
    }
}

static Location call_of(Namer *namer, const Code *code, size_t position) {
  const SourceFrame *frame = &code->frames.items[position];
  const Location *counted =
      functions_find(&namer->functions, frame->function, frame->file, frame->line, position);
  Location call = location_of_kind(AT_CALL);
  call.function = frame->function;
  call.file = counted ? counted->file : file_as_in_sites(namer, frame->file);
  call.line = counted ? counted->line : frame->line;
  call.is_inlined = position != 0;
  call.origin = (uint8_t)origin_of(namer, code, frame, counted);
  if (!*call.function)
    call.function = name_after_object(namer->results, code->mapping->object);
  if (call.origin == ORIGIN_LIBRARY) {
    call.category = results_intern(namer->results, "library");
    call.mapping = code->mapping;
  }
  if (!*call.file)
    call.file = code->mapping->object;
  return call;
}

static const Location *calls_of(Namer *namer, const Code *code) {
  Location *calls = map_get(&namer->calls, code);
  if (!calls) {
    calls = allocate(code->frames.count, sizeof *calls);
    for (size_t i = 0; i < code->frames.count; i++)
      calls[i] = call_of(namer, code, i);
    map_put(&namer->calls, code, calls);
    vector_push(&namer->all_calls, calls);
  }
  return calls;
}

static void push_call(Namer *namer, Location call) {
  call.call_file = namer->at_line ? namer->at_file : no_text;
  call.call_line = namer->at_line;
  vector_push(&namer->made, call);
  namer->at_line = 0;
}

static void go_to(Namer *namer, const SourceFrame *frame) {
  namer->at_file = file_as_in_sites(namer, frame->at_file);
  namer->at_line = frame->at_line;
}

// Adds the code's frames from `first` up to `end`. The path has the ones before already.
static void push_frames(Namer *namer, const Code *code, size_t first, size_t end) {
  if (first)
    go_to(namer, &code->frames.items[first - 1]);
  for (size_t i = first; i < end; i++) {
    push_call(namer, calls_of(namer, code)[i]);
    go_to(namer, &code->frames.items[i]);
  }
}

// Code that the compiler has merged from several lines has none, and gets a row with only its file.
static void push_line(Namer *namer, const char *function) {
  bool is_sampled = layout_has_sampled_lines(&namer->results->layout);
  Location line = location_of_kind(is_sampled ? AT_SAMPLED_LINE : AT_LINE);
  line.function = function;
  const Location *call = namer->made.count ? vector_last(&namer->made) : &line;
  line.file = namer->at_line ? namer->at_file : call->file;
  line.line = namer->at_line;
  if (line.line || (call->line && call->origin == ORIGIN_OWN))
    vector_push(&namer->made, line);
}

static bool holds_our_code(const Code *code) {
  FOR_EACH (frame, &code->frames)
    if (is_ours(frame->function))
      return true;
  return code->is_in_hook;
}

// Our own time stands apart, so that no function's inclusive time has it.
static void make_overhead(Namer *namer) {
  Location overhead = location_of_kind(AT_CALL);
  overhead.function = results_intern(namer->results, OVERHEAD_FUNCTION);
  overhead.category = results_intern(namer->results, OVERHEAD_CATEGORY);
  namer->made.count = 0;
  vector_push(&namer->made, overhead);
}

// The position of its innermost frame of that function plus 1, or 0.
static size_t find_frame(const Code *code, const char *function) {
  size_t end = code->frames.count;
  while (end && !names_agree(code->frames.items[end - 1].function, function))
    end--;
  return end;
}

// A hook's site says better where the innermost frame is than the call into the kit does.
static void push_up_to_site(Namer *namer, const Code *code, const Location *site) {
  size_t end = find_frame(code, site->function);
  bool is_named = *code->frames.items[0].function;
  push_frames(namer, code, 0, end ? end : is_named ? code->frames.count : 0);
  if (end)
    return;
  Location call = location_of_kind(AT_CALL);
  call.function = site->function;
  call.file = site->file;
  call.is_inlined = is_named;
  call.origin = file_is_foreign(site->file) ? ORIGIN_HEADER : ORIGIN_OWN;
  push_call(namer, call);
}

// How many frames the two have in common, though the last may be at another line in each.
static size_t count_common_frames(const Code *left, const Code *right) {
  size_t count = 1;
  while (count < left->frames.count && count < right->frames.count &&
         left->frames.items[count].function == right->frames.items[count].function &&
         left->frames.items[count - 1].at_line == right->frames.items[count - 1].at_line)
    count++;
  return count;
}

// The same frame of the stack again, after the region that follows this position; or null.
static const Code *find_sequel(Namer *namer, const Locations *frames, size_t position) {
  return position + 2 < frames->count && frames->items[position + 2].kind == AT_SAME_FRAME
             ? symbolizer_code(namer->symbolizer, &frames->items[position + 2])
             : NULL;
}

// Whether the program's code runs again after this position, as a signal's handler does.
static bool is_resumed(Namer *namer, const Locations *frames, size_t position) {
  while (++position < frames->count) {
    const Location *frame = &frames->items[position];
    const Code *code = frame->mapping ? symbolizer_code(namer->symbolizer, frame) : NULL;
    if (!code || (!holds_our_code(code) && calls_of(namer, code)->origin == ORIGIN_OWN))
      return true;
  }
  return false;
}

static void name_stack(Namer *namer, const Locations *frames) {
  size_t done = 0;
  for (size_t i = 0; i < frames->count; i++) {
    const Location *frame = &frames->items[i], *next = i + 1 < frames->count ? frame + 1 : NULL;
    if (!frame->mapping && location_is_line(frame))
      vector_push(&namer->made, *frame);
    else if (!frame->mapping)
      push_call(namer, *frame);
    if (!frame->mapping)
      continue;
    const Code *code = symbolizer_code(namer->symbolizer, frame),
               *sequel = find_sequel(namer, frames, i);
    if (holds_our_code(code) && !is_resumed(namer, frames, i)) {
      make_overhead(namer);
      return;
    }
    size_t end = sequel ? count_common_frames(code, sequel) : code->frames.count,
           first = frame->kind != AT_SAME_FRAME ? 0
                   : done < end                 ? done
                                                : end;
    done = end;
    if (is_ours(code->frames.items[0].function))
      continue;
    if (next && next->kind == AT_LINE && !first)
      push_up_to_site(namer, code, next);
    else
      push_frames(namer, code, first, end);
    if (!next)
      push_line(namer, calls_of(namer, code)[end - 1].function);
  }
}

// The path may go on through calls that were inlined after their hooks were placed.
static bool is_on_path(const Locations *calls, const char *function) {
  FOR_EACH (call, calls)
    if (names_agree(call->function, function))
      return true;
  return false;
}

// A function's first and last instructions lie outside its hooks, and so in its caller's path.
static size_t count_frames_on_path(Namer *namer, const Code *code, const Path *path) {
  const char *function = code->frames.items[0].function;
  const Location *top = path->location;
  if (top->function == function)
    return 1;
  Location callee = calls_of(namer, code)[0];
  callee.origin = ORIGIN_COUNTED;
  if (!*function || (!names_agree(top->function, function) &&
                     profile_find_path(&namer->results->pending, path, &callee)))
    return 0;
  if (!is_on_path(&namer->made, function))
    return 0;
  size_t end = find_frame(code, top->function);
  return end ? end : code->frames.count;
}

// The last frame is an instruction at which a sample found the counted calls before it.
static void name_sample(Namer *namer, const Locations *frames, const Path *path) {
  const Code *code = symbolizer_code(namer->symbolizer, vector_last(frames));
  for (size_t i = 0; i + 1 < frames->count; i++)
    vector_push(&namer->made, frames->items[i]);
  const Location *top = path->location, *holder = calls_of(namer, code);
  bool is_nameless = !*code->frames.items[0].function && holder->origin != ORIGIN_LIBRARY;
  bool is_lost = symbolizer_state(namer->symbolizer, code->mapping) == OBJECT_LOST &&
                 *code->mapping->object != '[';
  if (holds_our_code(code)) {
    make_overhead(namer);
    return;
  }
  if (is_nameless || is_lost ||
      (*top->category && !string_is_one_of(top->category, "region kokkos")))
    return;
  size_t first = count_frames_on_path(namer, code, path);
  namer->made.count -= string_equals(top->function, RESULT_UNKNOWN);
  size_t position = namer->made.count;
  push_frames(namer, code, first, code->frames.count);
  if (!first &&
      functions_find(&namer->functions, holder->function, holder->file, holder->line, false))
    namer->made.items[position].origin = ORIGIN_COUNTED;
  if (layout_has_sampled_lines(&namer->results->layout))
    push_line(namer, namer->made.count > position || !position || location_is_region(top)
                         ? holder[code->frames.count - 1].function
                         : top->function);
}

// The line is that in the caller itself, whatever was inlined into it there.
static void name_call_line(Namer *namer, const Record *instruction) {
  const Path *call = instruction->path->caller, *caller = call->caller;
  while (caller && location_is_region(caller->location))
    caller = caller->caller;
  const Code *code = symbolizer_code(namer->symbolizer, instruction->path->location);
  size_t end = caller ? find_frame(code, caller->location->function) : 0;
  // Clang moves the code of an OpenMP construct into a second function.
  while (end && end < code->frames.count && strstr(code->frames.items[end].function, "_debug__"))
    end++;
  const SourceFrame *frame = end ? &code->frames.items[end - 1] : NULL;
  uint32_t line = frame ? frame->at_line : 0;
  Profile *pending = &namer->results->pending;
  profile_add_call_line(pending, profile_record(pending, call, instruction->owner),
                        line ? file_as_in_sites(namer, frame->at_file) : no_text, line);
}

static bool is_doubt(const Location *frame) {
  return string_equals(frame->function, RESULT_USUAL_SIGNAL_BLOCKED) ||
         string_equals(frame->function, RESULT_OTHER_SIGNAL_BLOCKED);
}

// If a path ends in an instruction and a doubt, in either order, this takes the doubt out of its
// frames and returns it.
static const Path *take_doubt(Locations *frames, const Path *end) {
  bool ends_in_sample = end->location->kind == AT_SAMPLED_CODE;
  const Path *doubt = ends_in_sample ? end->caller : end,
             *code = ends_in_sample ? end : end->caller;
  if (!is_doubt(doubt->location) || !doubt->caller || !code->location->mapping)
    return NULL;
  frames->count--;
  *vector_last(frames) = *code->location;
  return doubt;
}

// Whether the call that has set the mask may have ended a blocking that earlier code began. A
// function such as pthread_create blocks signals only for its own work. And the C library lets
// nobody block its own signal, except through `syscall`.
static bool doubt_stands(Namer *namer, const Locations *frames, const Location *doubt) {
  const Code *code = symbolizer_code(namer->symbolizer, vector_last(frames));
  // On i386 the instruction is in the kernel's library, and only a stack says who called that.
  if (*code->mapping->object == '[' && frames->count > 1 && vector_last(frames)[-1].mapping)
    code = symbolizer_code(namer->symbolizer, vector_last(frames) - 1);
  const SourceFrame *frame = code->frames.items;
  if (holds_our_code(code))
    return false;
  bool is_in_source = frame->at_line && calls_of(namer, code)->origin != ORIGIN_LIBRARY;
  if (is_in_source || string_equals(frame->function, "syscall"))
    return true;
  return string_equals(doubt->function, RESULT_OTHER_SIGNAL_BLOCKED) &&
         (!*frame->function || strstr(frame->function, "sigmask") ||
          strstr(frame->function, "sigprocmask") || strstr(frame->function, "setcontext"));
}

static bool name_record(void *context, Locations *frames, Record *record) {
  Namer *namer = context;
  if (!record_has_value(&namer->results->layout, record) &&
      (vector_last(frames)->mapping || is_doubt(vector_last(frames))))
    return false;
  namer->made.count = 0;
  namer->at_line = 0;
  const Path *doubt = take_doubt(frames, record->path);
  if (vector_last(frames)->kind == AT_SAMPLED_CODE)
    name_sample(namer, frames, (doubt ? doubt : record->path)->caller);
  else
    name_stack(namer, frames);
  if (doubt && doubt_stands(namer, frames, doubt->location)) {
    namer->made.count -= location_is_line(vector_last(&namer->made));
    push_call(namer, *doubt->location);
  }
  Locations old = *frames;
  *frames = namer->made;
  namer->made = old;
  return frames->count;
}

static Namer namer_create(Symbolizer *symbolizer) {
  symbolizer_resolve(symbolizer);
  Namer namer = {symbolizer, symbolizer->results,
                 .functions = functions_of(&symbolizer->results->pending)};
  match_files(&namer);
  return namer;
}

static void namer_finish(Namer *namer) {
  FOR_EACH (calls, &namer->all_calls)
    free(*calls);
  vector_finish(&namer->all_calls);
  map_finish(&namer->calls);
  map_finish(&namer->site_files);
  vector_finish(&namer->made);
  functions_finish(&namer->functions);
}

void symbolize_records(Symbolizer *symbolizer) {
  Profile *profile = &symbolizer->results->pending;
  bool has_code = false;
  FOR_EACH_IN_POOL (const Location, location, &profile->locations)
    has_code |= location->mapping && symbolizer_code(symbolizer, location);
  if (!has_code)
    return;
  Namer namer = namer_create(symbolizer);
  FOR_EACH_IN_POOL (const Record, record, &profile->records)
    if (record->path->location->kind == AT_CALLING_CODE)
      name_call_line(&namer, record);
  profile_rewrite(profile, name_record, &namer);
  namer_finish(&namer);
}

// A site says better where its frame is, so of that only the calls around the site are added.
static size_t count_calls_to_add(const Locations *path, const Location *frame, const Code *code) {
  size_t end = frame->kind == AT_SAME_FRAME && frame != path->items
                   ? find_frame(code, frame[-1].function)
                   : 0;
  return holds_our_code(code) ? 0 : end ? end - 1 : code->frames.count;
}

static void name_calls(Namer *namer, Locations *path) {
  namer->made.count = 0;
  FOR_EACH (frame, path) {
    const Code *code = frame->mapping ? symbolizer_code(namer->symbolizer, frame) : NULL;
    if (!code)
      vector_push(&namer->made, *frame);
    for (size_t i = code ? count_calls_to_add(path, frame, code) : 0; i--;) {
      Location call = calls_of(namer, code)[i];
      call.line = code->frames.items[i].at_line;
      call.file = call.line ? code->frames.items[i].at_file : call.file;
      vector_push(&namer->made, call);
    }
  }
  // What has started the thread tells nothing.
  while (namer->made.count > 1 && location_is_foreign(vector_last(&namer->made)))
    namer->made.count--;
  Locations old = *path;
  *path = namer->made;
  namer->made = old;
}

// The innermost call of own code at that instruction. Where there is none, as in a lock_guard that
// is not inlined, the place is empty.
static void name_place_of_holder(Namer *namer, Finding *holder) {
  Locations taking = {0};
  vector_push(&taking, holder->place);
  name_calls(namer, &taking);
  holder->place = location_of_kind(AT_SITE);
  FOR_EACH (call, &taking)
    if (!*holder->place.function &&
        request_owns(namer->results->request, call->file, !location_is_foreign(call)))
      holder->place = location_reduce(call, PART_FUNCTION | PART_FILE | PART_LINE);
  vector_finish(&taking);
}

typedef VECTOR(Locations *) PathList;

static PathList list_loose_paths(Results *results) {
  PathList paths = {0};
  FOR_EACH (finding, &results->findings) {
    vector_push(&paths, &(*finding)->path);
    FOR_EACH (note, &(*finding)->notes)
      vector_push(&paths, &note->path);
  }
  FOR_EACH (row, &results->own_rows)
    FOR_EACH (key, &(*row)->keys)
      vector_push(&paths, &key->path);
  return paths;
}

void symbolize_findings(Symbolizer *symbolizer) {
  PathList paths = list_loose_paths(symbolizer->results);
  FOR_EACH (finding, &symbolizer->results->findings)
    if ((*finding)->place.mapping)
      symbolizer_code(symbolizer, &(*finding)->place);
  FOR_EACH (path, &paths)
    FOR_EACH (frame, *path)
      if (frame->mapping)
        symbolizer_code(symbolizer, frame);
  Namer namer = namer_create(symbolizer);
  FOR_EACH (path, &paths)
    name_calls(&namer, *path);
  vector_finish(&paths);
  FOR_EACH (finding, &symbolizer->results->findings)
    if ((*finding)->place.mapping)
      name_place_of_holder(&namer, *finding);
  namer_finish(&namer);
}
