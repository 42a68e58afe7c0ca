#include "report/passes/coverage_summary.h"

#include "report/passes/coverage.h"

#include <inttypes.h>

void coverage_add_facts(Strings *facts, const Results *results) {
  Coverage now = coverage_build(results),
           before = results->base ? coverage_build(results->base) : (Coverage){0};
  if (results->request->patch)
    strings_add(facts, now.files.count ? "Only what the patch adds or changes is counted"
                                       : "The patch adds or changes no line that has code");
  for (TallyKind kind = 0; kind < TALLY_COUNT; kind++) {
    Tally tally = now.tallies[kind];
    Text fact = {0};
    text_printf(&fact, "%.1f%% of %s (%" PRIu64 " of %" PRIu64 ")", tally_percent(tally),
                tally_name(kind), tally.hit, tally.found);
    if (before.tallies[kind].found)
      text_printf(&fact, ", from %.1f%%", tally_percent(before.tallies[kind]));
    if (tally.found)
      strings_add(facts, fact.data);
    text_finish(&fact);
  }
  bool has_other_than_rust = false;
  FOR_EACH (file, &now.files)
    has_other_than_rust |= !string_ends_with(file->path, ".rs");
  if (has_other_than_rust)
    vector_push(facts, string_format("Not counted: inline and static functions that nothing uses%s",
                                     results->has_listings
                                         ? ""
                                         : "; and unlinked files, unless you name their objects"));
  coverage_finish(&now);
  coverage_finish(&before);
}

typedef VECTOR(const char *) Paths;

// Takes over the list. As in "a.c, b.c and 2 more: ...".
static void add_about_files(Strings *cautions, Paths paths, const char *what) {
  enum { MOST_NAMED = 3 };
  Text caution = {0};
  for (size_t i = 0; i < paths.count && i < MOST_NAMED; i++)
    text_printf(&caution, "%s%s", i ? ", " : "", paths.items[i]);
  if (paths.count > MOST_NAMED)
    text_printf(&caution, " and %zu more", paths.count - MOST_NAMED);
  if (paths.count)
    vector_push(cautions, string_format("%s: %s", caution.data, what));
  text_finish(&caution);
  vector_finish(&paths);
}

static bool differs_from_base(const Results *results, const SourceFile *file) {
  FOR_EACH_IN_POOL (const SourceFile, old, &results->base->sources)
    if (string_equals(old->path, file->path))
      return old->checksum && file->checksum && old->checksum != file->checksum;
  return false;
}

void coverage_add_cautions(Strings *cautions, const Results *results) {
  Paths with_versions = {0}, changed = {0}, unread = {0}, edited = {0}, unknown = {0};
  FOR_EACH_IN_POOL (const SourceFile, file, &results->sources) {
    Paths *list = file->has_versions  ? &with_versions
                  : file->has_changed ? &changed
                  : file->is_unread   ? &unread
                                      : NULL;
    if (list)
      vector_push(list, file->path);
    if (results->base && differs_from_base(results, file))
      vector_push(&edited, file->path);
  }
  FOR_EACH (path, &results->unknown_patched)
    vector_push(&unknown, *path);
  add_about_files(cautions, with_versions,
                  "these results are of different versions of it, so their lines do not match; "
                  "remove the old ones");
  add_about_files(cautions, changed,
                  "changed since the build, so the counts may be on the wrong lines");
  add_about_files(
      cautions, unread,
      "cannot be read, so its markers such as LCOV_EXCL_LINE are not applied; see --source-map");
  add_about_files(
      cautions, edited,
      "edited since the base, so lines are matched by their distance from their function's start");
  add_about_files(cautions, unknown,
                  "in the patch, but in no result; if it has code, name its object too");
  if (!results->sources.count && results->profile.records.count)
    strings_add(cautions,
                "The program has no line tables, so only functions are counted; build it with -g");
  FOR_EACH_IN_POOL (const ResultsOfBuild, of_build, &results->builds)
    if (of_build->has_partial && !of_build->has_whole && !results->has_listings) {
      strings_add(cautions, "A child's result has only what it ran, and its parent's is missing, "
                            "so the totals are too high; name that result or the program too");
      break;
    }
}
