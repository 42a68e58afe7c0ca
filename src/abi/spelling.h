// Finds the valid name nearest to a misspelt one. The shipped runtimes share this.
#ifndef ABI_SPELLING_H
#define ABI_SPELLING_H

#include <stddef.h>

// Start with only `word` set, offer every candidate, then read `nearest`.
typedef struct {
  const char *word, *nearest;
  size_t distance;
} Spelling;

static inline int spelling_fold(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

// The edit distance, ignoring letter case and whatever lies past any real name's length.
static inline size_t spelling_distance(const char *left, const char *right) {
  enum { LONGEST = 64 };
  size_t row[LONGEST + 1] = {0}, width = 0;
  for (; width < LONGEST && right[width]; width++)
    row[width + 1] = width + 1;
  for (size_t i = 0; i < LONGEST && left[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < width; j++) {
      size_t changed = diagonal + (spelling_fold(left[i]) != spelling_fold(right[j]));
      size_t shifted = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;
      diagonal = row[j + 1];
      row[j + 1] = changed < shifted ? changed : shifted;
    }
  }
  return row[width];
}

static inline void spelling_offer(Spelling *spelling, const char *candidate) {
  size_t distance = spelling_distance(spelling->word, candidate);
  if (!spelling->nearest || distance < spelling->distance) {
    spelling->nearest = candidate;
    spelling->distance = distance;
  }
}

#endif
