#include "report/reader.h"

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

uint64_t reader_scaled(const Reader *reader, const cJSON *number, double scale) {
  double value = number ? number->valuedouble * scale : 0;
  if (!(value >= 0 && value < 0x1p63))
    reader_reject(reader, number, "this number is out of range");
  return (uint64_t)(value < 0x1p52 ? value + 0.5 : value);
}

uint64_t reader_count(const Reader *reader, const cJSON *object, const char *key,
                      Presence presence) {
  return reader_scaled(reader, reader_member(reader, object, key, cJSON_IsNumber, presence), 1);
}
