#include "support/response_file.h"

#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/file.h"

static const char spaces[] = " \t\r\n";

static Strings split_words(const char *cursor) {
  Strings words = {0};
  while (*(cursor += strspn(cursor, spaces))) {
    Text word = {0};
    for (char quote = '\0'; *cursor && (quote || !strchr(spaces, *cursor)); cursor++)
      if (*cursor == '\\' && cursor[1])
        text_append_byte(&word, *++cursor);
      else if (quote ? *cursor == quote : *cursor == '"' || *cursor == '\'')
        quote = (char)(quote ? '\0' : *cursor);
      else
        text_append_byte(&word, *cursor);
    vector_push(&words, text_release(&word));
  }
  return words;
}

static void expand(Strings *expanded, const Strings *words, int depth) {
  enum { MOST_NESTING = 64 };
  FOR_EACH (word, words) {
    Text contents = {0};
    if (**word != '@' || file_try_read(*word + 1, NO_SIZE_LIMIT, &contents)) {
      strings_add(expanded, *word);
    } else if (depth == MOST_NESTING) {
      fatal("%s: the response file includes itself", *word + 1);
    } else {
      encoding_to_utf8(&contents);
      Strings inner = split_words(text_string(&contents));
      expand(expanded, &inner, depth + 1);
      strings_finish(&inner);
    }
    text_finish(&contents);
  }
}

Strings response_files_expand(const Strings *words) {
  Strings expanded = {0};
  expand(&expanded, words, 0);
  return expanded;
}
