#include "report/passes/coverage_summary.h"

#include "report/passes/coverage.h"

#include <inttypes.h>

void coverage_add_facts(Strings *facts, const Results *results) {
  Coverage now = coverage_build(results),
           before = results->base ? coverage_build(results->base) : (Coverage){0};
  if (results->request->patch)
    strings_add(facts, now.files.count ? "Only what the patch adds or changes is counted"
                                       : "The patch adds or changes no line that has code");
  for (RatioKind kind = 0; kind < RATIO_COUNT; kind++) {
    Ratio ratio = now.ratios[kind];
    Text fact = {0};
    text_printf(&fact, "%.1f%% of %s (%" PRIu64 " of %" PRIu64 ")", ratio_percent(ratio),
                ratio_name(kind), ratio.hit, ratio.found);
    if (before.ratios[kind].found)
      text_printf(&fact, ", from %.1f%%", ratio_percent(before.ratios[kind]));
    if (ratio.found)
      strings_add(facts, fact.data);
    text_finish(&fact);
  }
  bool has_other_than_rust = false;
  FOR_EACH (file, &now.files)
    has_other_than_rust |= !string_ends_with(file->path, ".rs");
  strings_add(facts, "Not counted: some lines that only jump, such as break, and so have no code");
  if (has_other_than_rust && !results->listings.count)
    strings_add(facts, "Not counted: files that are not linked in, unless you name their objects");
  coverage_finish(&now);
  coverage_finish(&before);
}

// As in "a.c, b.c and 2 more: ...".
static void add_about_files(Strings *cautions, const Texts *paths, const char *what) {
  enum { MOST_NAMED = 3 };
  Text caution = {0};
  for (size_t i = 0; i < paths->count && i < MOST_NAMED; i++)
    text_printf(&caution, "%s%s", i ? ", " : "", paths->items[i]);
  if (paths->count > MOST_NAMED)
    text_printf(&caution, " and %zu more", paths->count - MOST_NAMED);
  if (paths->count)
    vector_push(cautions, string_format("%s: %s", caution.data, what));
  text_finish(&caution);
}

typedef bool SourceTest(const Results *results, const SourceFile *file);

static void add_about_sources(Strings *cautions, const Results *results, SourceTest *test,
                              const char *what) {
  Texts paths = {0};
  FOR_EACH_IN_POOL (const SourceFile, file, &results->sources)
    if (test(results, file))
      vector_push(&paths, file->path);
  add_about_files(cautions, &paths, what);
  vector_finish(&paths);
}

static bool has_versions(const Results *results, const SourceFile *file) {
  (void)results;
  return file->has_versions;
}

static bool has_changed(const Results *results, const SourceFile *file) {
  return file->has_changed && !has_versions(results, file);
}

static bool is_unread(const Results *results, const SourceFile *file) {
  return file->is_unread && !has_versions(results, file);
}

static bool differs_from_base(const Results *results, const SourceFile *file) {
  FOR_EACH_IN_POOL (const SourceFile, old, &results->base->sources)
    if (string_equals(old->path, file->path))
      return old->checksum && file->checksum && old->checksum != file->checksum;
  return false;
}

bool coverage_lacks_parent(const Results *results) {
  FOR_EACH_IN_POOL (const ResultsOfBuild, of_build, &results->builds) {
    bool is_listed = false;
    FOR_EACH (name, &results->listings)
      is_listed |= *name == of_build->program;
    if (of_build->has_partial && !of_build->has_whole && !is_listed)
      return true;
  }
  return false;
}

void coverage_add_doubts(Strings *doubts, const Results *results) {
  add_about_sources(doubts, results, has_versions,
                    "these results are of different versions of it, so their lines do not match; "
                    "remove the old ones");
  add_about_sources(doubts, results, has_changed,
                    "changed since the build, so the counts may be on the wrong lines");
  add_about_files(doubts, &results->misfit_patched,
                  "lacks the lines that the patch adds, and is left out");
  if (results_are_all_excluded(results))
    strings_add(doubts, ALL_EXCLUDED);
  else if (!results->sources.count && results->profile.records.count)
    strings_add(doubts,
                "The program has no line tables, so only functions are counted; build it with -g");
  else
    add_about_files(doubts, &results->files_without_lines,
                    "has no line tables, so only its functions are counted; build it with -g");
  if (coverage_lacks_parent(results))
    strings_add(doubts, "A child's result has only what it ran, and its parent's is missing, so "
                        "the totals are too high; name that result or the program too");
}

void coverage_add_cautions(Strings *cautions, const Results *results) {
  coverage_add_doubts(cautions, results);
  add_about_sources(
      cautions, results, is_unread,
      "cannot be read, so its markers such as LCOV_EXCL_LINE are not applied; see --source-map");
  if (results->base)
    add_about_sources(cautions, results, differs_from_base,
                      "edited since the base, so lines are matched by their distance from their "
                      "function's start");
  add_about_files(cautions, &results->unknown_patched,
                  "in the patch, but in no result; if it has code, name its object too");
}
