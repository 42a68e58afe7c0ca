// What INSTRUMENTOR_TABLE declares.
#ifndef LINK_OWN_TABLES_H
#define LINK_OWN_TABLES_H

#include "support/text.h"

typedef struct {
  char *name;
  // Each key has a kind and a name.
  Strings kinds, keys, columns;
} OwnTable;

typedef VECTOR(OwnTable) OwnTables;

// `text` is as in "(site from, site to)count, bytes". Mistakes are fatal, and blame `path`.
OwnTable own_table_parse(const char *path, const char *name, const char *text);
void own_table_finish(OwnTable *table);

#endif
