#include "suites.h"

#include "config/filter.h"

static const Choice load = {.hook = &hooks[HOOK_LOAD], .phase = PHASE_POST};

// A load of 8 bytes in main, whose value is not known.
static FilterValue look_up(void *site, const Argument *name) {
  (void)site;
  return (FilterValue){name->role != ROLE_VALUE, name->role == ROLE_VALUE_SIZE ? 8 : 0,
                       .string = "main"};
}

static bool admits(const char *source) {
  FilterError error = {0};
  Filter *filter = filter_parse(source, &load, "", &error);
  CU_ASSERT_STRING_EQUAL(text_string(&error.message), "");
  bool result = filter_admits(filter, look_up, NULL);
  filter_free(filter);
  text_finish(&error.message);
  return result;
}

static void tests_have_their_meaning(void) {
  CU_ASSERT(admits(" "));
  CU_ASSERT(admits("value_size == 0x8 && value_size > -0b1 && value_size <= 8"));
  CU_ASSERT(admits("value_size == 8 || is_volatile && is_volatile"));
  CU_ASSERT(admits("value_type_id == half && pointer == null"));
  CU_ASSERT(admits("site.function.matches(\"^m[[:alpha:]]+$\") && site.function != null"));
  CU_ASSERT_FALSE(admits("(value_size == 8 || is_volatile) && is_volatile"));
  CU_ASSERT_FALSE(admits("site.function.endswith(\"ma\")"));
}

enum { NO, MAYBE, YES };

static unsigned roll(unsigned *seed, unsigned sides) {
  return (unsigned)rand_r(seed) % sides;
}

// Writes a random expression, and returns its truth by Kleene's tables.
static int invent(Text *text, unsigned *seed, int depth) {
  static const char *const leaves[] = {"is_volatile", "value > 3", "value_size"};
  unsigned form = depth ? roll(seed, 4) : 0;
  if (form == 0) {
    unsigned truth = roll(seed, 3);
    text_append(text, leaves[truth]);
    return (int)truth;
  }
  text_append(text, form == 1 ? "!(" : "(");
  int truth = invent(text, seed, depth - 1);
  if (form == 1) {
    truth = YES - truth;
  } else {
    text_append(text, form == 2 ? " && " : " || ");
    int other = invent(text, seed, depth - 1);
    truth = (form == 2) == (other < truth) ? other : truth;
  }
  text_append(text, ")");
  return truth;
}

static void only_what_is_certainly_false_is_rejected(void) {
  unsigned seed = 1;
  for (int i = 0; i < 2000; i++) {
    Text text = {0};
    int truth = invent(&text, &seed, 5);
    CU_ASSERT_EQUAL(admits(text.data), truth != NO);
    text_finish(&text);
  }
}

static void errors_point_at_their_cause(void) {
  static const struct {
    const char *source;
    size_t offset;
  } cases[] = {{"value_siz > 1", 0},      {"value_size = 1", 11},  {"value_size > \"a\"", 13},
               {"pointer < null", 8},     {"(value_size", 11},     {"value_type_id == fadd", 17},
               {"is_volatile && id", 15}, {"value_size > 1.5", 13}};
  FOR_EACH_IN_ARRAY (test, cases) {
    FilterError error = {0};
    CU_ASSERT_PTR_NULL(filter_parse(test->source, &load, "", &error));
    CU_ASSERT(error.message.length > 0);
    CU_ASSERT_EQUAL(error.offset, test->offset);
    text_finish(&error.message);
  }
}

CU_TestInfo filter_tests[] = {
    TEST(tests_have_their_meaning),
    TEST(only_what_is_certainly_false_is_rejected),
    TEST(errors_point_at_their_cause),
    CU_TEST_INFO_NULL,
};
