// The JSON of a result, which may be far larger than memory. Its long lists are parsed an item at a
// time, and its numbers keep all their digits.
#ifndef REPORT_READ_DOCUMENT_H
#define REPORT_READ_DOCUMENT_H

#include "support/json.h"

#include <stdio.h>

// Where the items of a long list begin.
typedef struct {
  off_t offset;
  size_t line, column;
} ListStart;

typedef struct {
  // All but the items of the long lists.
  JsonDocument outline;
  FILE *file;
  VECTOR(ListStart) lists;
} Document;

// Takes over the file, which must be able to seek. Problems are fatal.
Document document_open(const char *name, FILE *file);
void document_close(Document *document);

// `holder` is the document that the item is in.
typedef void ItemVisitor(const JsonDocument *holder, const cJSON *item, void *context);

// `list` is the outline's "records" or "traceEvents".
void document_visit(Document *document, const cJSON *list, ItemVisitor *visit, void *context);

// The text of a number that a double may not hold exactly, or null.
const char *document_long_number(const cJSON *number);

#endif
