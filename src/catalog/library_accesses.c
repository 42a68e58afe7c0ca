#include "catalog/library_accesses.h"

#include "support/text.h"

#include <ctype.h>

enum { MOST_POINTERS = 4 };
typedef enum { NO_FORMAT, PRINTS, SCANS } Formatting;

// Rows leave out the columns that do not apply to them.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
#define READS(extent, ...) {EXTENT_##extent, false, __VA_ARGS__}
#define WRITES(extent, ...) {EXTENT_##extent, true, __VA_ARGS__}
#define TEXT READS(STRING)
// The kernel answers a bad address with an error, where we would crash.
#define PATH READS(STRING, .needs_success = true)
#define OTHER {EXTENT_NONE}

static const struct {
  const char *names;
  // One for each of the first arguments.
  AccessRule rules[MOST_POINTERS];
  // The last fixed parameter is a format, for those that follow.
  Formatting formatting;
} functions[] = {
  {"memcpy memmove mempcpy", {WRITES(LIMIT, 3), READS(LIMIT, 3)}},
  {"memset", {WRITES(LIMIT, 3)}},
  {"bzero explicit_bzero", {WRITES(LIMIT, 2)}},
  {"bcopy", {READS(LIMIT, 3), WRITES(LIMIT, 3)}},
  {"memcmp bcmp", {READS(LIMIT, 3), READS(LIMIT, 3)}},
  {"memchr", {READS(UP_TO_RESULT, 3)}},
  {"memrchr", {READS(LIMIT, 3)}},
  {"memmem", {READS(UP_TO_RESULT, 2), OTHER, READS(LIMIT, 4)}},
  {"qsort qsort_r", {WRITES(LIMIT, 2, 3)}},
  {"strlen strrchr strdup puts fputs fputs_unlocked perror getenv", {TEXT}},
  {"open open64 stat stat64 lstat lstat64 access unlink remove", {PATH}},
  {"rename", {PATH, PATH}},
  {"opendir", {READS(NEW_STRING)}},
  {"fopen fopen64", {READS(NEW_STRING), TEXT}},
  {"strnlen strndup", {READS(STRING, 2)}},
  {"strcpy stpcpy strcat", {WRITES(NEW_STRING), TEXT}},
  {"strncpy stpncpy", {WRITES(LIMIT, 3), READS(STRING, 3)}},
  {"strncat", {WRITES(NEW_STRING), READS(STRING, 3)}},
  {"strlcpy", {WRITES(RESULT_AND_ONE, 3), TEXT}},
  {"strcmp", {READS(COMPARED), READS(COMPARED)}},
  {"strncmp", {READS(COMPARED, 3), READS(COMPARED, 3)}},
  {"strcasecmp", {READS(COMPARED_WITHOUT_CASE), READS(COMPARED_WITHOUT_CASE)}},
  {"strncasecmp", {READS(COMPARED_WITHOUT_CASE, 3), READS(COMPARED_WITHOUT_CASE, 3)}},
  {"strcoll", {TEXT, TEXT}},
  {"strchr strchrnul rawmemchr", {READS(UP_TO_RESULT)}},
  {"strstr strcasestr strpbrk", {READS(UP_TO_RESULT), TEXT}},
  {"strspn strcspn", {READS(RESULT_AND_ONE), TEXT}},
  // The number need not end in a terminator, so only its first byte is certain.
  {"atoi atol atoll atof strtol strtoul strtoll strtoull strtof strtod strtold", {READS(LIMIT, .fixed_limit = 1)}},
  {"fgets fgets_unlocked", {WRITES(NEW_STRING)}},
  {"strftime", {WRITES(RESULT, 2), OTHER, TEXT}},
  {"read pread pread64 recv recvfrom", {OTHER, WRITES(RESULT, 3)}},
  {"write pwrite pwrite64 send sendto", {OTHER, READS(RESULT, 3)}},
  {"readlink", {PATH, WRITES(RESULT, 3)}},
  {"fread fread_unlocked", {WRITES(RESULT, 3, 2)}},
  {"__fread_chk __fread_unlocked_chk", {WRITES(RESULT, 4, 3)}},
  {"fwrite fwrite_unlocked", {READS(RESULT, 3, 2)}},
  {"printf fprintf dprintf asprintf syslog", {OTHER}, PRINTS},
  {"sprintf", {WRITES(RESULT_AND_ONE)}, PRINTS},
  {"snprintf", {WRITES(RESULT_AND_ONE, 2)}, PRINTS},
  {"vsprintf", {WRITES(RESULT_AND_ONE)}},
  {"vsnprintf", {WRITES(RESULT_AND_ONE, 2)}},
  {"scanf fscanf", {OTHER}, SCANS},
  {"sscanf", {TEXT}, SCANS},
};
// clang-format on

// Without what headers add for other standards and for fortification.
static char *plain_name(const char *name) {
  if (string_starts_with(name, "__isoc99_") || string_starts_with(name, "__isoc23_"))
    return string_copy(name + strlen("__isoc99_"));
  bool is_fortified =
      string_starts_with(name, "__") && string_ends_with(name + strlen("__"), "_chk");
  return is_fortified ? string_copy_bytes(name + strlen("__"), strlen(name) - strlen("___chk"))
                      : string_copy(name);
}

// The position of its row plus 1, or 0.
static size_t find_row(const char *name) {
  size_t row = COUNT_OF(functions);
  while (row && !string_is_one_of(name, functions[row - 1].names))
    row--;
  return row;
}

// `position` is the number of the argument before the first that the format takes.
static AccessRule printed_access(const char *format, unsigned position, unsigned argument) {
  for (format = strchr(format, '%'); format && position < argument; format = strchr(format, '%')) {
    AccessRule rule = READS(STRING);
    size_t length = 1 + strspn(format + 1, "-+ #0123456789*.'hlLqjzt");
    const char *precision = memchr(format, '.', length);
    char conversion = format[length];
    if (!conversion || conversion == '$')
      break;
    for (size_t i = 0; i < length; i++)
      position += format[i] == '*';
    if (precision && precision[1] == '*')
      rule.limit = (uint8_t)position;
    else if (precision)
      rule.fixed_limit = (uint32_t)strtoul(precision + 1, NULL, 10);
    position += conversion != '%' && conversion != 'm';
    bool reads_nothing = precision && !rule.limit && !rule.fixed_limit;
    if (position == argument && conversion == 's' && format[length - 1] != 'l' && !reads_nothing)
      return rule;
    format += length + 1;
  }
  return (AccessRule)OTHER;
}

static unsigned scanned_size(const LibraryCall *call, const char *modifier, char conversion) {
  if (conversion == 'p' || *modifier == 'm')
    return call->word_size;
  if (strchr("aefg", tolower((unsigned char)conversion)))
    return *modifier == 'L' ? call->long_double_size : *modifier == 'l' ? 8 : 4;
  if (*modifier == 'h')
    return modifier[1] == 'h' ? 1 : 2;
  if (strchr("Lqj", *modifier) || string_starts_with(modifier, "ll"))
    return 8;
  return strchr("lzt", *modifier) ? call->word_size : 4;
}

// A bracket that comes first is a member.
static const char *end_of_set(const char *members) {
  members += *members == '^';
  return strchrnul(members + (*members == ']'), ']');
}

static AccessRule scanned_access(const LibraryCall *call, unsigned argument) {
  unsigned position = call->parameter_count, assigned = 0;
  for (const char *next = strchr(call->last_text, '%'); next; next = strchr(next + 1, '%')) {
    bool is_skipped = *++next == '*';
    unsigned width = isdigit((unsigned char)*next) ? (unsigned)strtoul(next, NULL, 10) : 1;
    const char *modifier = next + strspn(next, "*'0123456789");
    next = modifier + strspn(modifier, "hlLqjztm");
    char conversion = *next;
    if (conversion == '[')
      next = end_of_set(next + 1);
    if (!*next || conversion == '$')
      break;
    if (is_skipped || conversion == '%')
      continue;
    // The result does not count a %n, which is reached if all before it is.
    assigned += conversion != 'n';
    if (++position != argument)
      continue;
    bool is_text = strchr("cs[", conversion) && *modifier != 'm';
    return (AccessRule){is_text && conversion != 'c' ? EXTENT_NEW_STRING : EXTENT_LIMIT, true,
                        .fixed_limit = !is_text ? scanned_size(call, modifier, conversion)
                                       : conversion == 'c' ? width
                                                           : 0,
                        .least_result = (uint8_t)assigned};
  }
  return (AccessRule)OTHER;
}

AccessRule library_access(const LibraryCall *call, unsigned argument) {
  char *plain = plain_name(call->name);
  size_t row = find_row(call->name) ? find_row(call->name) : find_row(plain);
  free(plain);
  if (!row || argument > UINT8_MAX)
    return (AccessRule)OTHER;
  Formatting formatting = functions[row - 1].formatting;
  if (formatting && argument == call->parameter_count)
    return (AccessRule)TEXT;
  if (formatting && argument > call->parameter_count && call->last_text)
    return formatting == PRINTS ? printed_access(call->last_text, call->parameter_count, argument)
                                : scanned_access(call, argument);
  return argument <= MOST_POINTERS && argument <= call->parameter_count
             ? functions[row - 1].rules[argument - 1]
             : (AccessRule)OTHER;
}
