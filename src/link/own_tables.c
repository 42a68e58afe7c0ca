#include "link/own_tables.h"

#include "abi/result_format.h"
#include "abi/shape.h"
#include "support/diagnostic.h"

#include <ctype.h>

// A report's JSON has each table under its name.
#define TAKEN_NAMES                                                                                \
  "version tool tools layout records functions lines files totals callers categories kernels "     \
  "findings gains coverage threads processes program build dropped samples unfinished host pid "   \
  "rank run started overview by_caller by_process by_rank by_thread " RESULT_CAUTIONS_KEY          \
  " " RESULT_RUNS_KEY " " RESULT_NOISE_KEY " " RESULT_TRAFFIC_KEY " " RESULT_HOLDERS_KEY           \
  " " RESULT_OWN_ROWS_KEY

static void check_name(const char *path, const OwnTable *table, const char *name, Strings *seen) {
  bool is_plain = true;
  for (const char *letter = name; *letter; letter++)
    is_plain &= isalnum((unsigned char)*letter) || *letter == '_';
  if (!is_plain || strings_contain(seen, name) || string_is_one_of(name, "base file line"))
    fatal("%s: INSTRUMENTOR_TABLE(%s): '%s' cannot name a key or a column\nUse a plain name, once, "
          "and none of: base, file, line.",
          path, table->name, name);
  strings_add(seen, name);
}

OwnTable own_table_parse(const char *path, const char *name, const char *text) {
  if (string_is_one_of(name, TAKEN_NAMES))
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
