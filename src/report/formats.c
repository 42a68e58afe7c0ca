#include "report/formats.h"

void report_append(Text *text, const Results *results, const char *format) {
  static const struct {
    const char *name;
    void (*append)(Text *text, const Results *results);
  } formats[] = {{"text", report_append_text},
                 {"json", report_append_json},
                 {"html", report_append_html},
                 {"folded", report_append_folded},
                 {"lcov", report_append_lcov}};
  FOR_EACH_IN_ARRAY (candidate, formats)
    if (string_equals(candidate->name, format))
      candidate->append(text, results);
}

void report_append_name(Text *text, const char *name, const char *reserved) {
  for (; *name; name++) {
    bool is_plain = (unsigned char)*name >= ' ' && *name != 0x7f && !strchr(reserved, *name);
    text_append_bytes(text, is_plain ? name : "?", 1);
  }
}
