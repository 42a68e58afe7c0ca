// Prints the commonest word of its input. instrumentor-tutorial(7) finds out what is wrong with it.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096, LONGEST = 64 };

typedef struct Word {
  struct Word *next;
  char *text;
  long count;
} Word;

static Word *buckets[BUCKETS];

static unsigned hash(const char *text) {
  return (unsigned)strlen(text);
}

static Word *find_or_add(const char *text) {
  char *copy = strdup(text);
  Word **link = &buckets[hash(text) % BUCKETS];
  while (*link && strcmp((*link)->text, text) != 0)
    link = &(*link)->next;
  if (*link)
    return *link;
  *link = calloc(1, sizeof **link);
  (*link)->text = copy;
  return *link;
}

// False at the end of the input.
static int read_word(char *text) {
  int length = 0;
  for (int letter; (letter = getchar()) != EOF && (isalpha(letter) || !length);)
    if (isalpha(letter) && length < LONGEST - 1)
      text[length++] = (char)tolower(letter);
  text[length] = '\0';
  return length;
}

int main(void) {
  const Word *commonest = NULL;
  for (char text[LONGEST]; read_word(text);) {
    Word *word = find_or_add(text);
    if (++word->count > (commonest ? commonest->count : 0))
      commonest = word;
  }
  if (!commonest) {
    fputs("words: there are none\n", stderr);
    return 1;
  }
  printf("%s: %ld times\n", commonest->text, commonest->count);
}
