// A rough view of a stretch of C or C++ source, without its comments, literals and directives.
#ifndef IR_SOURCE_TOKENS_H
#define IR_SOURCE_TOKENS_H

#include "ir/locations.h"

typedef struct {
  // A word, or one other character. A long word is cut, though never down to `continue`.
  char text[sizeof "continues"];
  unsigned line, column;
  // How many braces the stretch has opened before it, and not closed.
  unsigned depth;
  // It may not be code at all, since it lies within an #if of the stretch, or after a raw string.
  bool is_doubtful;
} SourceToken;
typedef VECTOR(SourceToken) SourceTokens;

// From the start of that line up to `end`, in the file of `end`.
SourceTokens source_tokens_before(Locator *locator, unsigned first_line, SourcePlace end);

#endif
