#include "support/json_writer.h"

#include <float.h>
#include <inttypes.h>

static bool is_flat(const JsonWriter *writer) {
  return writer->flat_depth && writer->depth >= writer->flat_depth;
}

static void break_line(JsonWriter *writer) {
  text_printf(writer->out, "\n%*s", 2 * writer->depth, "");
}

static void begin_member(JsonWriter *writer, const char *key) {
  if (writer->has_members)
    text_append(writer->out, is_flat(writer) ? ", " : ",");
  if (writer->depth && !is_flat(writer))
    break_line(writer);
  if (key) {
    text_append_json(writer->out, key);
    text_append(writer->out, ": ");
  }
  writer->has_members = true;
}

void json_open(JsonWriter *writer, const char *key, char bracket) {
  begin_member(writer, key);
  text_append_bytes(writer->out, &bracket, 1);
  writer->depth++;
  writer->has_members = false;
}

void json_close(JsonWriter *writer, char bracket) {
  bool on_own_line = writer->has_members && !is_flat(writer);
  writer->depth--;
  if (on_own_line)
    break_line(writer);
  text_append_bytes(writer->out, &bracket, 1);
  writer->has_members = true;
  if (writer->depth == 0)
    text_append(writer->out, "\n");
}

void json_write_string(JsonWriter *writer, const char *key, const char *value) {
  begin_member(writer, key);
  if (value)
    text_append_json(writer->out, value);
  else
    text_append(writer->out, "null");
}

void json_write_integer(JsonWriter *writer, const char *key, int64_t value) {
  begin_member(writer, key);
  text_printf(writer->out, "%" PRId64, value);
}

void json_write_count(JsonWriter *writer, const char *key, uint64_t value) {
  begin_member(writer, key);
  text_printf(writer->out,
              writer->quotes_large_counts && value >> DBL_MANT_DIG ? "\"%" PRIu64 "\"" : "%" PRIu64,
              value);
}

void json_write_real(JsonWriter *writer, const char *key, double value) {
  begin_member(writer, key);
  text_printf(writer->out, "%.3f", value);
}

void json_write_boolean(JsonWriter *writer, const char *key, bool value) {
  json_write_verbatim(writer, key, value ? "true" : "false");
}

void json_write_verbatim(JsonWriter *writer, const char *key, const char *value) {
  begin_member(writer, key);
  text_append(writer->out, value);
}

void json_write_counts(JsonWriter *writer, const char *key, const uint64_t *values, size_t count) {
  json_open(writer, key, '[');
  for (size_t i = 0; i < count; i++)
    json_write_count(writer, NULL, values[i]);
  json_close(writer, ']');
}
