#include "support/regex.h"

#include "support/diagnostic.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct Regex {
  pcre2_code *code;
  pcre2_match_data *match;
  char *origin;
};

static void append_error(Text *text, int error) {
  PCRE2_UCHAR message[256];
  pcre2_get_error_message(error, message, sizeof message);
  text_append(text, (const char *)message);
}

Regex *regex_compile(const char *pattern, const char *origin, Text *problem, size_t *offset) {
  int error;
  pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                   PCRE2_MATCH_INVALID_UTF | PCRE2_UCP, &error, offset, NULL);
  if (!code) {
    append_error(problem, error);
    return NULL;
  }
  Regex *regex = allocate(1, sizeof *regex);
  *regex = (Regex){code, pcre2_match_data_create(1, NULL), string_copy(origin)};
  return regex;
}

bool regex_matches(const Regex *regex, const char *subject) {
  int result =
      pcre2_match(regex->code, (PCRE2_SPTR)subject, strlen(subject), 0, 0, regex->match, NULL);
  if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
    return result >= 0;
  Text problem = {0};
  append_error(&problem, result);
  fatal("%s: the regex could not be matched against '%.200s': %s\n"
        "Simplify it; nested repeats such as (a+)+ are the usual cause.",
        regex->origin, subject, problem.data);
}

void regex_free(Regex *regex) {
  if (!regex)
    return;
  pcre2_match_data_free(regex->match);
  pcre2_code_free(regex->code);
  free(regex->origin);
  free(regex);
}
