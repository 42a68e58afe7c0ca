#include "core/settings.h"

#include "abi/spelling.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/tool.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#define BLANKS " \t\r"

static const char *texts[SETTING_COUNT];
static uint64_t numbers[SETTING_COUNT];
static long rank = NO_RANK;

// Steps over a number of up to nine digits; false if none stands there.
static bool scan_number(const char **cursor, uint64_t *number) {
  size_t length = strspn(*cursor, "0123456789");
  *number = 0;
  for (const char *end = *cursor + length; *cursor != end; ++*cursor)
    *number = *number * 10 + (uint64_t)(**cursor - '0');
  return length >= 1 && length <= 9;
}

// strtod would follow the program's locale.
static bool parse_seconds(const char *text, uint64_t *nanoseconds) {
  uint64_t unit = 1000000000;
  *nanoseconds = 0;
  if (!(text[0] == '.' && isdigit((unsigned char)text[1])) && !scan_number(&text, nanoseconds))
    return false;
  *nanoseconds *= unit;
  for (text += *text == '.'; isdigit((unsigned char)*text); text++)
    *nanoseconds += (uint64_t)(*text - '0') * (unit /= 10);
  return !*text || strcmp(text, "s") == 0;
}

static bool parse_choice(const char *choices, const char *text, uint64_t *position) {
  for (*position = 0; *choices; ++*position) {
    size_t length = strcspn(choices, ",");
    if (strlen(text) == length && strncasecmp(choices, text, length) == 0)
      return true;
    choices += length + strspn(choices + length, ", ");
  }
  return false;
}

// The number says whether the list holds our rank.
static bool parse_ranks(const char *text, uint64_t *is_listed) {
  *is_listed = !*text || rank == NO_RANK;
  while (*text) {
    uint64_t first, last;
    if (!scan_number(&text, &first))
      return false;
    last = first;
    if (*text == '-') {
      text++;
      if (!scan_number(&text, &last) || last < first)
        return false;
    }
    *is_listed |= (uint64_t)rank >= first && (uint64_t)rank <= last;
    text += strspn(text, ", ");
  }
  return true;
}

// Returns null, or what the value should have been.
static const char *parse(const Setting *setting, const char *text, uint64_t *number) {
  bool is_valid;
  switch (setting->type) {
  case AS_FLAG:
    is_valid = parse_choice("0, 1, off, on, false, true, no, yes", text, number);
    *number %= 2;
    return is_valid ? NULL : "1 or 0, on or off, true or false, yes or no";
  case AS_NUMBER:
    return scan_number(&text, number) && !*text ? NULL : "a whole number";
  case AS_SIZE:
    return scan_number(&text, number) && !*text && *number ? NULL : "a whole number above 0";
  case AS_SECONDS:
    return parse_seconds(text, number) ? NULL : "a number of seconds, such as 0.5";
  case AS_CHOICE:
    return parse_choice(setting->choices, text, number) ? NULL : setting->choices;
  case AS_RANKS:
    return parse_ranks(text, number) ? NULL : "a list of ranks, such as 0,4-7";
  case AS_FILE_NAME:
    return strchr(text, '/') ? "no slash; OUTPUT_PATH names the folder" : NULL;
  default:
    return NULL;
  }
}

// Where messages go is itself a setting, so the sources are read twice.
typedef enum { QUIETLY, WITH_WARNINGS } Pass;

static void assign(const char *origin, const char *name, const char *value, Pass pass) {
  LogLevel level = pass == WITH_WARNINGS ? LOG_WARN : LOG_NEVER;
  if (strncasecmp(name, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
    name += strlen(SETTING_PREFIX);
  Spelling spelling = {.word = name};
  for (SettingId id = 0; id < SETTING_COUNT; id++) {
    const Setting *setting = &setting_table[id];
    spelling_offer(&spelling, setting->name);
    if (strcmp(name, setting->name) != 0)
      continue;
    uint64_t number = 0;
    value = *value ? value : setting->fallback;
    const char *expected = parse(setting, value, &number);
    if (expected) {
      log_message(level, "%s" SETTING_PREFIX "%s=%s is ignored; it takes: %s", origin, name, value,
                  expected);
    } else if (setting->needs_calls && !tool.follows_calls) {
      log_message(level,
                  "%s" SETTING_PREFIX "%s has no effect on the %s tool; use profile or trace",
                  origin, name, tool.name);
    } else if (pass == QUIETLY) {
      texts[id] = memory_keep_string(value);
      numbers[id] = number;
    }
    return;
  }
  log_message(level, "%sunknown setting " SETTING_PREFIX "%s; did you mean " SETTING_PREFIX "%s?",
              origin, name, spelling.nearest);
}

static char *trim(char *text) {
  text += strspn(text, BLANKS);
  size_t length = strlen(text);
  while (length && strchr(BLANKS, text[length - 1]))
    text[--length] = '\0';
  if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
    text[length - 1] = '\0';
    text++;
  }
  return text;
}

static void read_file(const char *path, Pass pass) {
  LogLevel level = pass == WITH_WARNINGS ? LOG_WARN : LOG_NEVER;
  Buffer contents = {0}, origin = {0};
  if (!buffer_append_file(&contents, path))
    log_message(level, "%s: cannot read: %s; correct " SETTING_PREFIX "CONFIG_FILE", path,
                strerror(errno));
  else if (strlen(contents.data) != contents.length)
    log_message(level, "%s: is UTF-16 or binary, and is ignored; save it as UTF-8", path);
  char *next = contents.length && strlen(contents.data) == contents.length ? contents.data : NULL;
  if (next && strncmp(next, "\xef\xbb\xbf", 3) == 0)
    next += 3;
  for (uint64_t number = 1; next; number++) {
    char *line = trim(strsep(&next, "\n")), *equals = strchr(line, '=');
    origin.length = 0;
    buffer_append(&origin, path);
    buffer_append(&origin, ":");
    buffer_append_number(&origin, number);
    buffer_append(&origin, ": ");
    if (!*line || *line == '#')
      continue;
    if (equals) {
      *equals = '\0';
      assign(origin.data, trim(line), trim(equals + 1), pass);
    } else {
      log_message(level, "%sthis line is ignored; write NAME=value", origin.data);
    }
  }
  buffer_finish(&contents);
  buffer_finish(&origin);
}

static void read_sources(Pass pass) {
  const char *file = getenv(SETTING_PREFIX "CONFIG_FILE");
  if (file && *file)
    read_file(file, pass);
  for (char **variable = environ; variable && *variable; variable++) {
    char name[64] = "";
    size_t length = strcspn(*variable, "=");
    if (strncmp(*variable, SETTING_PREFIX, strlen(SETTING_PREFIX)) != 0 || !(*variable)[length])
      continue;
    memcpy(name, *variable, length < sizeof name ? length : sizeof name - 1);
    assign("", name, *variable + length + 1, pass);
  }
}

static void find_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables && rank == NO_RANK; i++) {
    const char *text = getenv(variables[i]);
    uint64_t number;
    if (text && scan_number(&text, &number) && !*text)
      rank = (long)number;
  }
}

void settings_load(void) {
  // Whoever starts a set-uid program must not choose what it reads and writes.
  bool is_trusted = !getauxval(AT_SECURE);
  if (is_trusted)
    find_rank();
  for (SettingId id = 0; id < SETTING_COUNT; id++) {
    texts[id] = setting_table[id].fallback;
    parse(&setting_table[id], texts[id], &numbers[id]);
  }
  if (is_trusted)
    read_sources(QUIETLY);
  log_start((LogLevel)numbers[SETTING_LOG_LEVEL], texts[SETTING_LOG_FILE]);
  if (is_trusted)
    read_sources(WITH_WARNINGS);
  for (SettingId id = 0; id < SETTING_COUNT; id++)
    log_message(numbers[SETTING_PRINT_ENV] ? LOG_ALWAYS : LOG_TRACE, SETTING_PREFIX "%s=%s",
                setting_table[id].name, texts[id]);
}

const char *setting_text(SettingId id) {
  return texts[id];
}

uint64_t setting_number(SettingId id) {
  return numbers[id];
}

long settings_rank(void) {
  return rank;
}

bool settings_admit_rank(void) {
  return numbers[SETTING_RANK_FILTER_OUTPUT];
}
