// The keys of a row in a tool's own table, whose texts together are its label.
#ifndef REPORT_MODEL_KEYS_H
#define REPORT_MODEL_KEYS_H

#include "report/model/layout.h"

// Adds the text of the next key.
void keys_append(Text *label, const char *text);
// One for each of the layout's keys. The caller finishes the list.
Strings keys_split(const Layout *layout, const char *label);
// A histogram's last key is a number, and its rows are in the order of their keys.
bool keys_are_of_histogram(const Layout *layout);
int keys_compare(const Layout *layout, const char *left, const char *right);
// As people read it: a magnitude is a range. The caller frees it.
char *key_shown(const Key *key, const char *text);

static inline bool key_is_numeric(const Key *key) {
  return key->kind == KEY_NUMBER || key->kind == KEY_MAGNITUDE;
}

#endif
