// Unanchored PCRE2 patterns over bytes.
#ifndef SUPPORT_REGEX_H
#define SUPPORT_REGEX_H

#include "support/text.h"

typedef struct Regex Regex;

// `origin` says where the user wrote the pattern. On failure returns null, and fills `problem`
// and `offset`.
Regex *regex_compile(const char *pattern, const char *origin, Text *problem, size_t *offset);
// Exhausting PCRE2's limits is a fatal error, since the answer is then unknown.
bool regex_matches(const Regex *regex, const char *subject);
void regex_free(Regex *regex);

#endif
