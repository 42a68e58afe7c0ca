// Results summed up in several ways, heaviest row first.
#ifndef REPORT_TABLES_H
#define REPORT_TABLES_H

#include "report/results.h"
#include "support/json_writer.h"

typedef struct {
  // As a JSON key, and in a heading.
  const char *name, *title;
  // The parts that tell its rows apart.
  unsigned parts;
  // The set of metrics that make sense in it.
  unsigned metrics;
  RowSet set;
} Table;

typedef VECTOR(Table) Tables;

Table table_build(const Results *results, unsigned parts);
// Those that the result's layout asks for.
Tables tables_build(const Results *results);
void tables_finish(Tables *tables);

// A tree for a flame graph: the call paths, or else file, function and line. A node's own weight
// leaves out its children's.
typedef struct {
  const Row *root;
  Row made_root;
  RowSet made;
} Flame;

void flame_init(Flame *flame, const Results *results);
// The result is the caller's to free.
char *flame_label(const Row *node);
void flame_finish(Flame *flame);

// An array of the table's rows, as objects.
void table_write_rows(JsonWriter *json, const char *key, const Layout *layout, const Table *table);
// A row's members, for an object that is open.
void row_write_fields(JsonWriter *json, const Layout *layout, const Row *row, unsigned parts,
                      MetricSet metrics);
// A name in a format that has no escapes: control characters and `reserved` ones become '?'.
void report_append_name(Text *text, const char *name, const char *reserved);

#endif
