// Takes values from the JSON of a result. Every problem is fatal, and is reported with its place.
#ifndef REPORT_READ_READER_H
#define REPORT_READ_READER_H

#include "support/json.h"
#include "support/map.h"

typedef JsonDocument Reader;
typedef enum { REQUIRED, OPTIONAL } Presence;

PRINTF_LIKE(3) _Noreturn void reader_reject(const Reader *reader, const cJSON *node,
                                            const char *format, ...);
// Null if it is absent and optional.
const cJSON *reader_member(const Reader *reader, const cJSON *object, const char *key,
                           cJSON_bool (*has_type)(const cJSON *), Presence presence);
const char *reader_string(const Reader *reader, const cJSON *object, const char *key);
// These give "" and false if it is absent.
const char *reader_optional_string(const Reader *reader, const cJSON *object, const char *key);
bool reader_flag(const Reader *reader, const cJSON *object, const char *key);
// The position of the word among `choices`, which spaces separate.
unsigned reader_choice(const Reader *reader, const cJSON *word, const char *choices);
// Declares `item` for each in a list, which may be absent.
#define READER_FOR_EACH(item, reader, object, key)                                                 \
  for (const cJSON *item = reader_first(reader, object, key); item; item = item->next)
const cJSON *reader_first(const Reader *reader, const cJSON *object, const char *key);
// A number that is not negative, with its point moved right by `decimals`. Null gives 0.
uint64_t reader_scaled(const Reader *reader, const cJSON *number, int decimals);
uint64_t reader_count(const Reader *reader, const cJSON *object, const char *key,
                      Presence presence);

#endif
