#include "report/read/reader.h"

#include "report/read/document.h"

#include <errno.h>
#include <math.h>

void reader_reject(const Reader *reader, const cJSON *node, const char *format, ...) {
  Text problem = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&problem, format, arguments);
  va_end(arguments);
  fatal("%s: %s\nThis is not an intact result; run the program again.",
        json_place(reader, node, AT_VALUE), problem.data);
}

const cJSON *reader_member(const Reader *reader, const cJSON *object, const char *key,
                           cJSON_bool (*has_type)(const cJSON *), Presence presence) {
  if (!cJSON_IsObject(object))
    reader_reject(reader, object, "expected an object");
  const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
  if (!value && presence == REQUIRED)
    reader_reject(reader, object, "'%s' is missing", key);
  if (value && !has_type(value))
    reader_reject(reader, value, "this cannot be %s", json_type_name(value));
  return value;
}

const char *reader_string(const Reader *reader, const cJSON *object, const char *key) {
  return reader_member(reader, object, key, cJSON_IsString, REQUIRED)->valuestring;
}

const cJSON *reader_first(const Reader *reader, const cJSON *object, const char *key) {
  const cJSON *list = reader_member(reader, object, key, cJSON_IsArray, OPTIONAL);
  return list ? list->child : NULL;
}

static bool scale_digits(const char *digits, int decimals, uint64_t *value) {
  char *rest;
  errno = 0;
  *value = strtoull(digits, &rest, 10);
  bool fits = !errno;
  for (rest += *rest == '.'; decimals--; rest += *rest != '\0')
    fits &= !__builtin_mul_overflow(*value, 10, value) &&
            !__builtin_add_overflow(*value, *rest ? *rest - '0' : 0, value);
  return fits;
}

uint64_t reader_scaled(const Reader *reader, const cJSON *number, int decimals) {
  double near = number ? number->valuedouble : 0;
  for (int i = 0; i < decimals; i++)
    near *= 10;
  uint64_t value = near >= 0 && near < 0x1p64 ? (uint64_t)round(near) : 0;
  const char *digits = number ? document_long_number(number) : NULL;
  if (digits ? !scale_digits(digits, decimals, &value) : !(near >= 0 && near < 0x1p64))
    reader_reject(reader, number, "this number is out of range");
  return value;
}

uint64_t reader_count(const Reader *reader, const cJSON *object, const char *key,
                      Presence presence) {
  return reader_scaled(reader, reader_member(reader, object, key, cJSON_IsNumber, presence), 0);
}

unsigned reader_choice(const Reader *reader, const cJSON *word, const char *choices) {
  Strings words = strings_split(choices, " ");
  unsigned position = 0;
  while (position < words.count &&
         !(cJSON_IsString(word) && string_equals(words.items[position], word->valuestring)))
    position++;
  if (position == words.count)
    reader_reject(reader, word, "expected one of: %s", choices);
  strings_finish(&words);
  return position;
}

const char *reader_optional_string(const Reader *reader, const cJSON *object, const char *key) {
  const cJSON *text = reader_member(reader, object, key, cJSON_IsString, OPTIONAL);
  return text ? text->valuestring : "";
}

bool reader_flag(const Reader *reader, const cJSON *object, const char *key) {
  return cJSON_IsTrue(reader_member(reader, object, key, cJSON_IsBool, OPTIONAL));
}
