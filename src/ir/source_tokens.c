#include "ir/source_tokens.h"

#include <ctype.h>
#include <stdio.h>

typedef struct {
  SourceTokens tokens;
  unsigned depth, open_conditions;
  bool is_in_comment, has_raw_string;
} Scanner;

static void note_directive(Scanner *scanner, const char *name) {
  name += strspn(name, " \t");
  if (string_starts_with(name, "endif"))
    scanner->open_conditions -= scanner->open_conditions != 0;
  else if (string_starts_with(name, "if") ||
           (string_starts_with(name, "el") && !scanner->open_conditions))
    scanner->open_conditions++;
}

static size_t length_of_literal(const char *start) {
  size_t length = 1;
  while (start[length] && start[length] != *start)
    length += start[length] == '\\' && start[length + 1] ? 2 : 1;
  return length + (start[length] != '\0');
}

static size_t take_token(Scanner *scanner, const char *start, unsigned line, unsigned column) {
  size_t length = 1;
  while (is_word_letter(*start) && (is_word_letter(start[length]) ||
                                    (isdigit((unsigned char)*start) && start[length] == '\'')))
    length++;
  scanner->depth -= *start == '}' && scanner->depth;
  SourceToken token = {"", line, column, scanner->depth,
                       scanner->open_conditions || scanner->has_raw_string};
  snprintf(token.text, sizeof token.text, "%.*s", (int)length, start);
  vector_push(&scanner->tokens, token);
  // A raw string may hold anything, on any number of lines.
  scanner->has_raw_string |= start[length] == '"' && string_is_one_of(token.text, "R LR uR UR u8R");
  scanner->depth += *start == '{';
  return length;
}

static void scan_line(Scanner *scanner, const char *text, size_t length, unsigned line) {
  for (const char *next = text; next < text + length;)
    if (string_starts_with(next, scanner->is_in_comment ? "*/" : "/*")) {
      scanner->is_in_comment = !scanner->is_in_comment;
      next += 2;
    } else if (scanner->is_in_comment || isspace((unsigned char)*next)) {
      next++;
    } else if (*next == '#' || string_starts_with(next, "//")) {
      note_directive(scanner, *next == '#' ? next + 1 : "");
      return;
    } else if (*next == '"' || *next == '\'') {
      next += length_of_literal(next);
    } else {
      next += take_token(scanner, next, line, (unsigned)(next - text) + 1);
    }
}

SourceTokens source_tokens_before(Locator *locator, unsigned first_line, SourcePlace end) {
  Scanner scanner = {0};
  SourcePlace place = end;
  for (place.line = first_line; place.line <= end.line; place.line++) {
    const char *text = locator_source_line(locator, place);
    scan_line(&scanner, text, place.line < end.line ? strlen(text) : strnlen(text, end.column - 1),
              place.line);
  }
  return scanner.tokens;
}
