#include "report/passes/diff.h"

#include "report/passes/means.h"
#include "report/passes/outline.h"
#include "support/diagnostic.h"
#include "support/file.h"

#include <inttypes.h>

// Of a process that still runs, the question is what grows.
static void pair(Results *results, Results *base) {
  results->base = base;
  for (size_t i = 0; i < results->own_tables.count; i++)
    results->own_tables.items[i]->base = base->own_tables.items[i];
  means_apply(results, base);
  if (results->layout.level && results->unfinished_count && !results->request->has_fixed_metric)
    results->layout.weight = base->layout.weight = metric_set_of(results->layout.level);
}

// A tool may have gained columns since the base was made, and the base then has 0 in those.
static void add_later_columns(const Layout *layout, Results *base) {
  const Layout *old = &base->layout;
  bool is_earlier_form = old->metrics.count && old->metrics.count < layout->metrics.count;
  for (unsigned i = 0; is_earlier_form && i < old->metrics.count; i++)
    is_earlier_form = !old->metrics.items[i].is_extra && !old->metrics.items[i].derivation &&
                      string_equals(old->metrics.items[i].key, layout->metrics.items[i].key);
  for (unsigned i = old->metrics.count; is_earlier_form && i < layout->metrics.count; i++)
    if (!layout->metrics.items[i].is_extra && !layout->metrics.items[i].derivation)
      base->layout.metrics.items[results_add_metric(base, layout->metrics.items[i].key)].is_extra =
          false;
}

// A base may have times both with and without a heavy tool beside them.
static bool suits_best(const Results *results, const Results *candidate, const Report *base) {
  FOR_EACH (other, base)
    if (string_equals((*other)->tool, results->tool) &&
        (*other)->totals.is_slowed == results->totals.is_slowed)
      return candidate->totals.is_slowed == results->totals.is_slowed;
  return true;
}

void diff_pair_sections(Report *report, const Report *base) {
  bool has_pair = false;
  report->base = base;
  FOR_EACH (results, report) {
    FOR_EACH (other, base) {
      if (!string_equals((*results)->tool, (*other)->tool) || !suits_best(*results, *other, base))
        continue;
      add_later_columns(&(*results)->layout, *other);
      if (layouts_agree(&(*results)->layout, &(*other)->layout))
        pair(*results, *other);
    }
    has_pair |= (*results)->base != NULL;
  }
  if (!has_pair)
    fatal("the base has no result of %s with the same columns\nCompare two runs of one tool.",
          report->items[0]->tool);
  FOR_EACH (results, report)
    if (!(*results)->base)
      diagnose(
          SEVERITY_WARNING,
          "the base has no result of %s with the same columns, so that is compared with nothing",
          (*results)->tool);
}

// Each round pairs what the one before has left, by less of its name.
typedef enum {
  BY_POSITION_OF_LINE,
  BY_POSITION_OF_CLOSURE,
  BY_DISTINCT_FILE,
  BY_FILE_NAME,
  BY_SHORT_NAME,
  BY_FUNCTION_ALONE,
  ROUND_COUNT
} Round;

typedef struct {
  Names names;
  Outline outline;
  bool has_lines, has_keys;
  // The weight, unless that is a time, and so never the same twice.
  MetricSet exact_weight;
} Side;

static void side_init(Side *side, const Results *results, StringMap *strings, bool has_lines) {
  const Metric *metric = layout_weight_metric(&results->layout);
  *side = (Side){names_of(results, strings), .has_lines = has_lines, results->layout.keys.count,
                 metric && !metric->is_time ? results->layout.weight : 0};
  side->outline = outline_of(results, &side->names);
}

static void side_finish(Side *side) {
  outline_finish(&side->outline);
  names_finish(&side->names);
}

static void append_function(Text *text, Side *side, const Location *key, Round round) {
  const char *family = round <= BY_POSITION_OF_CLOSURE ? outline_family(&side->outline, key) : NULL;
  Position position = family ? outline_closure(&side->outline, key) : (Position){0};
  if (position.count)
    text_printf(text, "%s %zu of %zu\n", family, position.index, position.count);
  else
    text_printf(text, "%s\n",
                round == BY_SHORT_NAME ? names_short(&side->names, key) : key->function);
}

static void append_line(Text *text, const Side *side, const Location *key, Round round) {
  if (!side->has_lines || !key->line)
    return;
  Position position = outline_line(&side->outline, key);
  if (round == BY_POSITION_OF_LINE && side->exact_weight)
    text_printf(text, "%zu of %zu\n", position.index, position.count);
  else
    text_printf(text, "%u\n", key->line - outline_first_line(&side->outline, key));
}

// Ids differ between two runs, but ranks and names do not.
static void append_owner(Text *text, const Owner *owner) {
  if (owner)
    text_printf(text, "%" PRId64 " %s", owner->process ? owner->process->rank : 0, owner->name);
}

// The keys of a tool's own tables have lines in them, as in "main (app.c:12)".
static void append_label(Text *text, const char *label, bool keeps_lines) {
  for (; *label; label++) {
    size_t digits = *label == ':' && !keeps_lines ? strspn(label + 1, "0123456789") : 0;
    text_append_byte(text, *label);
    label += label[digits + 1] == ')' ? digits : 0;
  }
}

static char *identity_of(Side *side, const Row *row, Round round) {
  const Location *key = row->place;
  const char *file = round <= BY_DISTINCT_FILE ? names_file(&side->names, key->file)
                     : round == BY_FUNCTION_ALONE && *key->function ? ""
                                                                    : path_base_name(key->file);
  Text identity = {0};
  append_function(&identity, side, key, round);
  text_printf(&identity, "%s\n%s\n", file, key->category);
  append_line(&identity, side, key, round);
  // Positions also shift when other lines have run, so an equal count must bear them out.
  if (round == BY_POSITION_OF_LINE)
    text_printf(&identity, "%" PRIu64 "\n", metrics_sum(side->exact_weight, row->values));
  append_label(&identity, key->label, round != BY_FUNCTION_ALONE || !side->has_keys);
  append_owner(&identity, row->owner);
  return text_release(&identity);
}

static void match_round(RowSet *rows, const RowSet *base, Side sides[2], Map *taken, Round round) {
  StringMap waiting = {0};
  // From each row to the next that has the same identity.
  Map next = {0};
  for (size_t i = base->rows.count; i-- > 0;) {
    Row *row = base->rows.items[i];
    if (map_get(taken, row))
      continue;
    char *identity = identity_of(&sides[1], row, round);
    map_put(&next, row, string_map_get(&waiting, identity));
    string_map_put(&waiting, identity, row);
    free(identity);
  }
  FOR_EACH (row, &rows->rows) {
    char *identity = (*row)->base ? NULL : identity_of(&sides[0], *row, round);
    Row *match = identity ? string_map_get(&waiting, identity) : NULL;
    if (match) {
      (*row)->base = match;
      map_put(taken, match, match);
      string_map_put(&waiting, identity, map_get(&next, match));
    }
    free(identity);
  }
  string_map_finish(&waiting);
  map_finish(&next);
}

void diff_match(RowSet *rows, const RowSet *base, const Results *results, bool has_lines) {
  StringMap strings = {0};
  Side sides[2];
  side_init(&sides[0], results, &strings, has_lines);
  side_init(&sides[1], results->base, &strings, has_lines);
  Map taken = {0};
  bool is_rebuilt = !results->build || results->build != results->base->build;
  for (Round round = is_rebuilt ? BY_POSITION_OF_LINE : BY_DISTINCT_FILE; round < ROUND_COUNT;
       round++)
    match_round(rows, base, sides, &taken, round);
  FOR_EACH (row, &base->rows)
    if (!map_get(&taken, *row))
      row_set_get(rows, row_set_place(rows, (*row)->place, ~0U), (*row)->owner)->base = *row;
  map_finish(&taken);
  FOR_EACH_IN_ARRAY (side, sides)
    side_finish(side);
  string_map_finish(&strings);
}

// Extra metrics may be in another order there.
uint64_t diff_base_value(const Results *results, const Row *row, unsigned metric) {
  int position = layout_find(&results->base->layout, results->layout.metrics.items[metric].key);
  return row->base && position >= 0 ? row->base->values[position] : 0;
}
