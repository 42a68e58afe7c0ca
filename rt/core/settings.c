#include "core/settings.h"

#include "abi/categories.h"
#include "abi/spelling.h"
#include "abi/store.h"
#include "core/text.h"

#include <signal.h>

#define BLANKS " \t\r"
#define SIGNAL_NAMES "URG, PROF, VTALRM, ALRM, USR1, USR2, WINCH, PWR"

// Its texts are arrays, since the core's constants cannot hold pointers.
typedef struct {
  char name[24];
  SettingType type;
  char fallback[8];
  uint8_t users;
  char choices[40];
} Setting;

#define SETTING_ROW(name, type, fallback, users, choices, description)                             \
  {#name, type, fallback, users, choices},
static const Setting table[SETTING_COUNT] = {SETTINGS(SETTING_ROW)};

typedef struct Assignment {
  struct Assignment *next;
  // "FILE:LINE: ", or "" for the environment. A line with no name is kept for its warning.
  const char *origin, *name, *value;
  // It has been used, or warned of.
  bool is_settled;
} Assignment;

// Steps over a number of up to nine digits; false if none stands there.
static bool scan_number(const char **cursor, uint64_t *number) {
  size_t length = text_scan_number(cursor, number);
  return length >= 1 && length <= 9;
}

static bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

static bool parse_wide_number(const char *text, uint64_t *number) {
  *number = 0;
  do
    if (!is_digit(*text) || *number > UINT64_MAX / 10 ||
        __builtin_add_overflow(*number * 10, (uint64_t)(*text - '0'), number))
      return false;
  while (*++text);
  return true;
}

static bool parse_seconds(const char *text, uint64_t *nanoseconds) {
  uint64_t unit = 1000000000;
  *nanoseconds = 0;
  if (!(text[0] == '.' && is_digit(text[1])) && !scan_number(&text, nanoseconds))
    return false;
  *nanoseconds *= unit;
  for (text += *text == '.'; is_digit(*text); text++)
    *nanoseconds += (uint64_t)(*text - '0') * (unit /= 10);
  return !*text || text_equals(text, "s");
}

static bool starts_alike(const char *text, const char *word, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (spelling_fold(text[i]) != spelling_fold(word[i]))
      return false;
  return true;
}

static bool parse_choice(const char *choices, const char *text, uint64_t *position) {
  for (*position = 0; *choices; ++*position) {
    size_t length = text_span_until(choices, ",");
    if (strlen(text) == length && starts_alike(text, choices, length))
      return true;
    choices += length + text_span(choices + length, ", ");
  }
  return false;
}

static bool parse_ranks(const char *text, int64_t rank, uint64_t *is_listed) {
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
    text += text_span(text, ", ");
  }
  return true;
}

static bool parse_categories(const char *list, uint64_t *set) {
  *set = 0;
  for (size_t length; (length = text_next_word(&list)); list += length) {
    unsigned category = 0;
    while (category < FRAME_CATEGORY_LIMIT && !text_is_word(list, length, category_name(category)))
      category++;
    if (category == FRAME_CATEGORY_LIMIT)
      return false;
    *set |= 1U << category;
  }
  return true;
}

// Signals that the kernel raises for a fault, or that cannot be handled, will not do.
static bool parse_signal(const char *text, uint64_t *number) {
  enum { FIRST_REAL_TIME = 32, LAST = 64 };
  static const uint8_t numbers[] = {SIGURG,  SIGPROF, SIGVTALRM, SIGALRM,
                                    SIGUSR1, SIGUSR2, SIGWINCH,  SIGPWR};
  const char *name = starts_alike(text, "SIG", strlen("SIG")) ? text + strlen("SIG") : text;
  if (parse_choice(SIGNAL_NAMES, name, number)) {
    *number = numbers[*number];
    return true;
  }
  if (!scan_number(&text, number) || *text)
    return false;
  for (size_t i = 0; i < sizeof numbers; i++)
    if (*number == numbers[i])
      return true;
  return *number >= FIRST_REAL_TIME && *number <= LAST;
}

// Returns null, or what the value should have been.
static const char *parse(const Settings *settings, const Setting *setting, const char *text,
                         uint64_t *number) {
  enum { HIGHEST_FREQUENCY = 20000 };
  switch (setting->type) {
  case AS_FLAG:
    if (!parse_choice("0, 1, off, on, false, true, no, yes", text, number))
      return "1 or 0, on or off, true or false, yes or no";
    *number %= 2;
    return NULL;
  case AS_NUMBER:
    return parse_wide_number(text, number) ? NULL : "a whole number below 2^64";
  case AS_SIZE:
    return scan_number(&text, number) && !*text && *number ? NULL : "a whole number above 0";
  case AS_SECONDS:
    return parse_seconds(text, number) ? NULL : "a number of seconds, such as 0.5";
  case AS_CHOICE:
    return parse_choice(setting->choices, text, number) ? NULL : setting->choices;
  case AS_RANKS:
    return parse_ranks(text, settings->rank, number) ? NULL : "a list of ranks, such as 0,4-7";
  case AS_CATEGORIES:
#define LISTED(name, number) " " #name
    return parse_categories(text, number) ? NULL
                                          : "a list with commas, out of:" FRAME_CATEGORIES(LISTED);
  case AS_FREQUENCY:
    return scan_number(&text, number) && !*text && *number && *number <= HIGHEST_FREQUENCY
               ? NULL
               : "a whole number from 1 to 20000";
  case AS_SIGNAL:
    return parse_signal(text, number) ? NULL : "a number from 32 to 64, or " SIGNAL_NAMES;
  case AS_FILE_NAME:
    return text[text_span_until(text, "/")] ? "no slash; OUTPUT_PATH names the folder" : NULL;
  case AS_TEXT:
    break;
  }
  return NULL;
}

static void add(Settings *settings, Heap *heap, const char *origin, const char *name,
                const char *value) {
  Assignment *assignment = heap_allocate(heap, sizeof *assignment);
  if (!assignment || !origin)
    return;
  if (name && starts_alike(name, SETTING_PREFIX, strlen(SETTING_PREFIX)))
    name += strlen(SETTING_PREFIX);
  *assignment = (Assignment){.origin = origin, .name = name, .value = value};
  *settings->last_link = assignment;
  settings->last_link = &assignment->next;
}

static char *trim(char *text) {
  text += text_span(text, BLANKS);
  for (size_t length = strlen(text); length && text_span(text + length - 1, BLANKS);)
    text[--length] = '\0';
  return text;
}

// As in a shell, quotes keep a value's spaces, and a # after a space starts a comment.
static char *bare_value(char *text) {
  char *value = text + text_span(text, BLANKS);
  if (*value == '"' || *value == '\'') {
    char *end = value + 1 + text_span_until(value + 1, (char[]){*value, '\0'});
    const char *rest = *end ? end + 1 + text_span(end + 1, BLANKS) : NULL;
    if (rest && (!*rest || *rest == '#')) {
      *end = '\0';
      return value + 1;
    }
  }
  for (char *cursor = text; *cursor; cursor++)
    if (text_span(cursor, BLANKS) && cursor[1] == '#')
      cursor[1] = '\0';
  return trim(text);
}

static void read_line(Settings *settings, Heap *heap, const char *path, unsigned number,
                      char *line) {
  if (!*line || *line == '#')
    return;
  size_t size = strlen(path) + sizeof ":4294967295: ";
  char *origin = heap_allocate(heap, size);
  if (origin)
    text_format(origin, size, "%s:%u: ", path, number);
  const char *exported = text_after(line, "export");
  line += exported && text_span(exported, BLANKS) ? strlen("export") : 0;
  char *equals = line + text_span_until(line, "=");
  bool has_value = *equals;
  *equals = '\0';
  add(settings, heap, origin, has_value ? trim(line) : NULL,
      has_value ? bare_value(equals + 1) : "");
}

// Returns what is wrong with the file, or null. The assignments point into its contents.
static const char *read_file(Settings *settings, Heap *heap, const char *path, long *length) {
  char *next = file_read(heap, path, length);
  if (!next)
    return text_of_error(*length);
  if (strlen(next) != (size_t)*length)
    return "is UTF-16 or binary, and is ignored; save it as UTF-8";
  next += text_after(next, "\xef\xbb\xbf") ? 3 : 0;
  for (unsigned number = 1; *next; number++) {
    char *line = next;
    char *end = line + text_span_until(line, "\r\n");
    next = end + (*end != '\0') + (text_after(end, "\r\n") != NULL);
    *end = '\0';
    read_line(settings, heap, path, number, trim(line));
  }
  return NULL;
}

static const char *find_variable(char *const *environment, const char *name) {
  for (; *environment; environment++) {
    const char *rest = text_after(*environment, name);
    if (rest && *rest == '=')
      return rest + 1;
  }
  return "";
}

// Slurm's comes last: under srun and mpirun together, it is that of the launcher.
static int64_t find_rank(char *const *environment) {
  static const char names[][24] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                   "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "FLUX_TASK_RANK",
                                   "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *text = find_variable(environment, names[i]);
    uint64_t rank;
    if (scan_number(&text, &rank) && !*text)
      return (int64_t)rank;
  }
  return NO_RANK;
}

static void read_environment(Settings *settings, Heap *heap, char *const *environment) {
  for (; *environment; environment++) {
    size_t length = text_span_until(*environment, "=");
    char *copy = text_after(*environment, SETTING_PREFIX) && (*environment)[length]
                     ? heap_copy_text(heap, *environment)
                     : NULL;
    if (copy) {
      copy[length] = '\0';
      add(settings, heap, "", copy, copy + length + 1);
    }
  }
}

// Where messages go is itself a setting, so the first pass has no `log`.
static bool accept(const Settings *settings, const Setting *setting, const Assignment *assignment,
                   uint64_t *number, Log *log) {
  const char *value = *assignment->value ? assignment->value : setting->fallback;
  uint64_t parsed = 0;
  const char *expected = parse(settings, setting, value, &parsed);
  if (!expected)
    *number = parsed;
  else if (log)
    log_message(log, LOG_WARN, "%s" SETTING_PREFIX "%s=%s is ignored; it takes: %s",
                assignment->origin, assignment->name, value, expected);
  return !expected;
}

static SettingId id_of(const char *name) {
  SettingId id = 0;
  while (id < SETTING_COUNT && !(name && text_equals(name, table[id].name)))
    id++;
  return id;
}

static Spelling nearest_setting(const char *name) {
  Spelling spelling = {.word = name};
  for (SettingId id = 0; id < SETTING_COUNT; id++)
    spelling_offer(&spelling, table[id].name);
  return spelling;
}

static void warn_of_unknown(Assignment *assignment, const char *nearest, Log *log) {
  log_message(log, LOG_WARN,
              "%sunknown setting " SETTING_PREFIX "%s; did you mean " SETTING_PREFIX "%s?",
              assignment->origin, assignment->name, nearest);
  assignment->is_settled = true;
}

// An unknown name may be that of a tool which is yet to load, unless it is nearly one of ours.
static void warn_of_mistake(const Settings *settings, Assignment *assignment, Log *log) {
  enum { TYPING_ERRORS = 2 };
  SettingId id = id_of(assignment->name);
  if (!assignment->name) {
    log_message(log, LOG_WARN, "%sthis line is ignored; write NAME=value", assignment->origin);
    assignment->is_settled = true;
  } else if (id < SETTING_COUNT) {
    assignment->is_settled = !accept(settings, &table[id], assignment, &(uint64_t){0}, log) ||
                             table[id].users == FOR_ALL || !*assignment->value;
  } else if (nearest_setting(assignment->name).distance <= TYPING_ERRORS) {
    warn_of_unknown(assignment, nearest_setting(assignment->name).nearest, log);
  }
}

static void print(const Settings *settings, const char *name, const char *value, Log *log) {
  log_message(log, settings->numbers[SETTING_PRINT_ENV] ? LOG_ALWAYS : LOG_TRACE,
              SETTING_PREFIX "%s=%s", name, value);
}

void settings_load(Settings *settings, char *const *environment, Heap *heap, Log *log) {
  settings->last_link = &settings->assignments;
  settings->rank = find_rank(environment);
  for (SettingId id = 0; id < SETTING_COUNT; id++) {
    settings->texts[id] = heap_copy_text(heap, table[id].fallback);
    parse(settings, &table[id], table[id].fallback, &settings->numbers[id]);
  }
  const char *file = find_variable(environment, SETTING_PREFIX "CONFIG_FILE");
  long length = 0;
  const char *problem = *file ? read_file(settings, heap, file, &length) : NULL;
  read_environment(settings, heap, environment);
  for (const Assignment *each = settings->assignments; each; each = each->next) {
    SettingId id = id_of(each->name);
    if (id < SETTING_COUNT && accept(settings, &table[id], each, &settings->numbers[id], NULL))
      settings->texts[id] = *each->value ? each->value : heap_copy_text(heap, table[id].fallback);
  }

  log_start(log, heap, (LogLevel)settings->numbers[SETTING_LOG_LEVEL],
            settings->texts[SETTING_LOG_FILE]);
  if (length < 0)
    log_message(log, LOG_WARN, "%s: cannot read: %s; correct " SETTING_PREFIX "CONFIG_FILE", file,
                problem);
  else if (problem)
    log_message(log, LOG_WARN, "%s: %s", file, problem);
  for (Assignment *each = settings->assignments; each; each = each->next)
    warn_of_mistake(settings, each, log);
  for (SettingId id = 0; id < SETTING_COUNT; id++)
    print(settings, table[id].name, settings->texts[id], log);
}

static void print_own(const Settings *settings, const KitSetting *own, Log *log) {
  char digits[24];
  const char *value = digits;
  if (own->type == AS_TEXT)
    value = *(const char **)own->variable ? *(const char **)own->variable : "";
  else if (own->type == AS_FLAG)
    value = *(bool *)own->variable ? "on" : "off";
  else
    text_format(digits, sizeof digits, "%llu", (unsigned long long)*(uint64_t *)own->variable);
  print(settings, own->name, value, log);
}

void settings_apply(Settings *settings, const KitSetting *own, Log *log) {
  for (; own && own->name; own++) {
    for (Assignment *each = settings->assignments; each; each = each->next) {
      uint64_t number = 0;
      if (!each->name || !text_equals(each->name, own->name))
        continue;
      each->is_settled = true;
      if (!*each->value ||
          !accept(settings, &(Setting){.type = (SettingType)own->type}, each, &number, log))
        continue;
      if (own->type == AS_TEXT)
        *(const char **)own->variable = each->value;
      else if (own->type == AS_FLAG)
        *(bool *)own->variable = number;
      else
        *(uint64_t *)own->variable = number;
    }
    print_own(settings, own, log);
  }
}

// As in "sample, profile or trace".
static void list_tools(char *list, size_t size, unsigned services) {
#define TOOL_ROW(name, service) {#name, service},
  static const struct {
    char name[8];
    uint8_t service;
  } tools[] = {TOOLS_WITH_SETTINGS(TOOL_ROW)};
  for (size_t i = 0, length = 0; i < sizeof tools / sizeof *tools; i++)
    if (services & tools[i].service) {
      services &= ~(unsigned)tools[i].service;
      const char *separator = services ? ", " : " or ";
      length +=
          text_format(list + length, size - length, "%s%s", length ? separator : "", tools[i].name);
    }
}

static void warn_of_idle(const Assignment *assignment, const char *tool, Log *log) {
  char users[64] = "";
  list_tools(users, sizeof users, table[id_of(assignment->name)].users);
  log_message(log, LOG_WARN, "%s" SETTING_PREFIX "%s has no effect on the %s tool; use %s",
              assignment->origin, assignment->name, tool, users);
}

void settings_warn_of_unused(Settings *settings, const char *tool, unsigned services, Log *log) {
  for (Assignment *each = settings->assignments; each; each = each->next) {
    SettingId id = id_of(each->name);
    if (!each->is_settled && id == SETTING_COUNT)
      log_message(log, LOG_WARN,
                  "%sunknown setting " SETTING_PREFIX "%s; " SETTING_PREFIX
                  "PRINT_ENV=1 lists those of this program",
                  each->origin, each->name);
    else if (!each->is_settled && !(table[id].users & services))
      warn_of_idle(each, tool, log);
    each->is_settled = true;
  }
}
