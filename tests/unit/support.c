#include "suites.h"

#include "abi/spelling.h"
#include "support/encoding.h"
#include "support/errand.h"
#include "support/map.h"
#include "support/pool.h"

#include <signal.h>

static void a_map_keeps_everything_as_it_grows(void) {
  static char keys[5000];
  Map map = {0};
  for (size_t i = 0; i + 1 < sizeof keys; i++)
    map_put(&map, &keys[i], &keys[i + 1]);
  for (size_t i = 0; i + 1 < sizeof keys; i++)
    CU_ASSERT_PTR_EQUAL(map_get(&map, &keys[i]), &keys[i + 1]);
  CU_ASSERT_PTR_NULL(map_get(&map, &keys[sizeof keys - 1]));
  map_finish(&map);
}

static void a_pool_keeps_its_items_in_place_and_in_order(void) {
  enum { COUNT = 5000 };
  static uint64_t *items[COUNT];
  Pool pool = {sizeof(uint64_t), .item_size = 2 * sizeof(uint64_t)};
  for (uint64_t i = 0; i < COUNT; i++) {
    items[i] = pool_get(&pool, &(uint64_t){i << 32});
    items[i][1] += i;
  }
  for (uint64_t i = 0; i < COUNT; i++)
    CU_ASSERT(pool_get(&pool, &(uint64_t){i << 32}) == items[i] && pool_at(&pool, i) == items[i] &&
              items[i][1] == i);
  CU_ASSERT(!pool_find(&pool, &(uint64_t){1}) && !pool_at(&pool, COUNT));
  pool_finish(&pool);
}

static void json_strings_are_always_valid(void) {
  Text text = {0};
  text_append_json(&text, "a\"\\\n é \xff \xc0\x80 \xed\xa0\x80");
  CU_ASSERT_STRING_EQUAL(text.data,
                         "\"a\\\"\\\\\\u000a é \\ufffd \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd\"");
  text_finish(&text);
}

static void utf16_becomes_utf8(void) {
  Text text = {0};
  text_append_bytes(&text, "\xff\xfe{\0\xe9\0", 6);
  CU_ASSERT(encoding_to_utf8(&text));
  CU_ASSERT_STRING_EQUAL(text.data, "{é");
  text_finish(&text);
}

static void spelling_counts_edits_but_not_case(void) {
  CU_ASSERT_EQUAL(spelling_distance("kitten", "sitting"), 3);
  CU_ASSERT_EQUAL(spelling_distance("Load", "load"), 0);
  CU_ASSERT_EQUAL(spelling_distance("", "load"), 4);
}

enum { MORE_THAN_A_PIPE_HOLDS = 1 << 20 };

static Text fill_with_letter(void *letter) {
  Text text = {0};
  while (text.length < MORE_THAN_A_PIPE_HOLDS)
    text_append_bytes(&text, letter, 1);
  *(char *)letter = '?';
  return text;
}

static Text die(void *unused) {
  (void)unused;
  raise(SIGKILL);
  return (Text){0};
}

static void an_errand_answers_and_changes_nothing(void) {
  char letter = 'x';
  Text answer = {0};
  Errand errand = errand_start(fill_with_letter, &letter);
  bool has_started = errand.child;
  CU_ASSERT_EQUAL(errand_collect(errand, &answer), has_started);
  CU_ASSERT_EQUAL(strspn(text_string(&answer), "x"), has_started ? MORE_THAN_A_PIPE_HOLDS : 0);
  CU_ASSERT_EQUAL(letter, 'x');
  text_finish(&answer);
}

static void an_errand_that_dies_has_no_answer(void) {
  Text answer = {0};
  CU_ASSERT_FALSE(errand_collect(errand_start(die, NULL), &answer));
  CU_ASSERT_PTR_NULL(answer.data);
}

CU_TestInfo support_tests[] = {
    TEST(a_map_keeps_everything_as_it_grows), TEST(a_pool_keeps_its_items_in_place_and_in_order),
    TEST(json_strings_are_always_valid),      TEST(utf16_becomes_utf8),
    TEST(spelling_counts_edits_but_not_case), TEST(an_errand_answers_and_changes_nothing),
    TEST(an_errand_that_dies_has_no_answer),  CU_TEST_INFO_NULL,
};
