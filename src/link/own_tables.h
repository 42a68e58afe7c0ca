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
// It is fatal if the names of its means do not go with it.
void own_table_check_means(const char *path, const OwnTable *table, const Strings *means);
// Whether it has only letters, digits and underscores.
bool name_is_plain(const char *name);
void own_table_finish(OwnTable *table);

#endif
