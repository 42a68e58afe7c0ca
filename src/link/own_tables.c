#include "link/own_tables.h"

#include "abi/result_format.h"
#include "abi/shape.h"
#include "support/diagnostic.h"

// A report's JSON has each table under its name.
static const char taken_names[] =
    "version tool tools pid started run rank processes parent_pid runs mean_of_runs noise "
    "unfinished dropped dropped_by_cause has_folded_paths own_cost_ns saw_mixed_code is_slowed "
    "program build host threads losses samples extra_columns sorted time_origin cautions "
    "has_failed filtered_by in_foreign_code sampled_us squared_us "
    "unrun_elsewhere coverage layout records traceEvents call_paths findings own_rows "
    "lock_holders messages functions lines files "
    "totals callers "
    "categories kernels gains overview overview_notes by_caller by_process by_rank by_thread";

bool name_is_plain(const char *name) {
  for (const char *letter = name; *letter; letter++)
    if (!is_word_letter(*letter))
      return false;
  return *name;
}

#define TAKEN_KEYS "base file line table tool"

static void check_name(const char *path, const OwnTable *table, const char *name, Strings *seen) {
  if (!name_is_plain(name) || strings_contain(seen, name) || string_is_one_of(name, TAKEN_KEYS))
    fatal("%s: INSTRUMENTOR_TABLE(%s): '%s' cannot name a key or a column\nUse a plain name, once, "
          "and none of: " TAKEN_KEYS,
          path, table->name, name);
  strings_add(seen, name);
}

void own_table_check_means(const char *path, const OwnTable *table, const Strings *means) {
  if (table->columns.count + means->count > MOST_COLUMNS)
    fatal("%s: INSTRUMENTOR_TABLE(%s): with its means, it has over %d columns", path, table->name,
          MOST_COLUMNS);
  Strings seen = {0};
  strings_add_all(&seen, &table->keys);
  strings_add_all(&seen, &table->columns);
  FOR_EACH (mean, means)
    check_name(path, table, *mean, &seen);
  strings_finish(&seen);
}

OwnTable own_table_parse(const char *path, const char *name, const char *text) {
  if (string_is_one_of(name, taken_names) ||
      (string_equals(name, RESULT_SPANS_TABLE) &&
       !string_equals(text, "(text track, text name, number start_ns)duration_ns")))
    fatal("%s: INSTRUMENTOR_TABLE: reports have '%s' already\nGive the table another name.", path,
          name);
  const char *end = strchrnul(text, ')');
  char *keys = string_copy_bytes(text, (size_t)(end - text));
  Strings words = strings_split(keys, "(, "), seen = {0};
  OwnTable table = {string_copy(name), .columns = strings_split(end, "), ")};
  FOR_EACH (word, &words)
    strings_add((word - words.items) % 2 ? &table.keys : &table.kinds, *word);
  if (table.keys.count != table.kinds.count || table.columns.count > MOST_OWN_COLUMNS)
    fatal(
        "%s: INSTRUMENTOR_TABLE(%s): a key has no name, or there are over %d columns\nWrite it as "
        "in INSTRUMENTOR_TABLE(pairs, (site from, site to), count).",
        path, name, MOST_OWN_COLUMNS);
  FOR_EACH (key, &table.keys)
    check_name(path, &table, *key, &seen);
  FOR_EACH (column, &table.columns)
    check_name(path, &table, *column, &seen);
  strings_finish(&seen);
  strings_finish(&words);
  free(keys);
  return table;
}

void own_table_finish(OwnTable *table) {
  free(table->name);
  strings_finish(&table->kinds);
  strings_finish(&table->keys);
  strings_finish(&table->columns);
}
