#include "report/passes/filters.h"

#include "report/passes/short_name.h"

// Their lines stay, as lines of the function that holds them.
static bool drop_inlined_calls(void *context, Locations *frames, Record *record) {
  (void)context, (void)record;
  size_t count = 0;
  bool follows_inlined = false;
  FOR_EACH (frame, frames) {
    if (follows_inlined && location_is_line(frame) && !*frame->category)
      frame->function = frames->items[count - 1].function;
    // A call from a header has no line, but the call of that header's function has.
    if (follows_inlined && frame->kind == AT_CALL && !frame->call_line) {
      frame->call_file = frame[-1].call_file;
      frame->call_line = frame[-1].call_line;
    }
    // Own code stays if it was inlined into a foreign function, which would hide it.
    follows_inlined =
        frame->is_inlined && count &&
        (location_is_foreign(frame) || !location_is_foreign(&frames->items[count - 1]));
    if (!follows_inlined)
      frames->items[count++] = *frame;
  }
  frames->count = count;
  return true;
}

void filter_inlines(Results *results) {
  if (results->request->has_no_inlines)
    profile_rewrite(&results->pending, drop_inlined_calls, NULL);
}

typedef struct {
  const Results *results;
  // From names to whether they match, plus 1.
  Map answers;
} Focus;

static bool matches(Focus *focus, const char *function) {
  if (!map_get(&focus->answers, function)) {
    const Regexes *patterns = &focus->results->request->focuses;
    char *name = short_name(function);
    map_put(&focus->answers, function,
            map_number(1U + (regexes_match(patterns, function) || regexes_match(patterns, name))));
    free(name);
  }
  return map_get(&focus->answers, function) != map_number(1);
}

// A tree of callers is to start at the function, so there a path ends with it.
static bool is_in_focus(void *context, Locations *frames, Record *record) {
  Focus *focus = context;
  const Results *results = focus->results;
  size_t end = frames->count;
  while (end && (location_is_line(&frames->items[end - 1]) ||
                 !matches(focus, frames->items[end - 1].function)))
    end--;
  if (end && end < frames->count && results->request->shows_callers) {
    frames->count = end;
    if (layout_inclusive_metrics(&results->layout))
      record->values[CALLS_COLUMN] = 0;
  }
  return end;
}

void filter_focus(Results *results) {
  if (!results->request->focuses.count)
    return;
  Focus focus = {.results = results};
  profile_rewrite(&results->pending, is_in_focus, &focus);
  map_finish(&focus.answers);
}
