#include "suites.h"

#include "generate/config_file.h"
#include "support/diagnostic.h"

static Config *parse(const char *json, Text *messages) {
  Text source = {0};
  text_append(&source, json);
  diagnostics_redirect(messages);
  Config *config = config_parse("c.json", &source);
  diagnostics_redirect(NULL);
  return config;
}

static void the_default_config_reads_back_as_itself(void) {
  Config *original = config_new_default();
  Text first = {0}, second = {0}, messages = {0};
  config_file_append_full(&first, original);
  Config *copy = parse(first.data, &messages);
  CU_ASSERT_STRING_EQUAL(text_string(&messages), "");
  if (copy)
    config_file_append_full(&second, copy);
  CU_ASSERT_STRING_EQUAL(first.data, text_string(&second));
  config_free(original);
  config_free(copy);
  text_finish(&first);
  text_finish(&second);
  text_finish(&messages);
}

static void problems_are_placed_by_line_column_and_path(void) {
  static const struct {
    const char *json, *expected;
    bool is_usable;
  } cases[] = {
      {"{\n \"configuration\": {\"host_enabled\": 1}}",
       "c.json:2:36: configuration.host_enabled:", false},
      {"{\"a.description\": [1, {\"é\": []}], \"modul_pre\": {}}", "c.json:1:35: modul_pre:", true},
      {"{\"configuration\": {\"runtime_bitcodes\": [\"a\", 2]}}",
       "c.json:1:46: configuration.runtime_bitcodes[1]:", false},
      {"{\"module_pre\": {},\r\n\"module_pre\": {}}", "c.json:2:1: module_pre: duplicate", false},
      {"{\"module_pre\": {},}", "c.json:1:18: trailing comma", false},
      {"{} {}", "c.json:1:4: text after", false},
      {"{\"module_pre\": {}", "c.json:1:18: unexpected end", false},
  };
  FOR_EACH_IN_ARRAY (test, cases) {
    Text messages = {0};
    Config *config = parse(test->json, &messages);
    CU_ASSERT_EQUAL(config != NULL, test->is_usable);
    CU_ASSERT_PTR_NOT_NULL(strstr(text_string(&messages), test->expected));
    config_free(config);
    text_finish(&messages);
  }
}

CU_TestInfo config_tests[] = {
    TEST(the_default_config_reads_back_as_itself),
    TEST(problems_are_placed_by_line_column_and_path),
    CU_TEST_INFO_NULL,
};
