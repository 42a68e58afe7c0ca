// A rough view of a stretch of C or C++ source, without its comments, literals and directives.
#ifndef IR_SOURCE_TOKENS_H
#define IR_SOURCE_TOKENS_H

#include "ir/locations.h"

typedef struct {
  // The start of a word, or one other character.
  char text[sizeof "continues"];
  unsigned line, column;
  // How many braces the stretch has opened before it, and not closed.
  unsigned depth;
  // It follows an #if or #else of the stretch, and so may not have been compiled.
  bool is_conditional;
} SourceToken;
typedef VECTOR(SourceToken) SourceTokens;

// From the start of that line up to `end`, in the file of `end`.
SourceTokens source_tokens_before(Locator *locator, unsigned first_line, SourcePlace end);

#endif
