#include "suites.h"

#include "catalog/signature.h"

static void arguments_fit_a_set_and_differ_in_role(void) {
  FOR_EACH_IN_ARRAY (hook, hooks) {
    CU_ASSERT(hook->count <= MOST_ARGUMENTS);
    CU_ASSERT_EQUAL(hook->items[hook->count - 1].role, ROLE_ID);
    FOR_EACH (argument, hook)
      CU_ASSERT_EQUAL(hook_role_set(hook, argument->role), argument_bit(hook, argument));
  }
}

static ArgumentSet set_of(const Hook *hook, const char *names) {
  ArgumentSet set = 0;
  FOR_EACH (argument, hook)
    set |= string_is_one_of(argument->name, names) ? argument_bit(hook, argument) : 0;
  return set;
}

static void signatures_follow_the_rules_of_replacing(void) {
  static const struct {
    HookId hook;
    Phase phase;
    Form form;
    const char *enabled, *replaced, *expected;
  } cases[] = {
      {HOOK_LOAD, PHASE_PRE, FORM_DIRECT, "", "", "void pre_load(void)"},
      {HOOK_LOAD, PHASE_PRE, FORM_DIRECT, "id", "pointer", "void pre_load(int32_t id)"},
      {HOOK_LOAD, PHASE_POST, FORM_DIRECT, "value", "value", "int64_t post_load(int64_t value)"},
      {HOOK_LOAD, PHASE_POST, FORM_INDIRECT, "value", "value",
       "void post_load_ind(int64_t *value_ptr)"},
      {HOOK_STORE, PHASE_PRE, FORM_INDIRECT, "pointer value", "pointer",
       "void *pre_store_ind(void *pointer, int64_t *value_ptr)"},
      {HOOK_FUNCTION, PHASE_PRE, FORM_DIRECT, "arguments", "arguments",
       "void pre_function(void *arguments)"},
      {HOOK_MEMORY_BLOCK, PHASE_PRE, FORM_DIRECT, "destination source", "source",
       "void *pre_memory_block(void *destination, void *source)"},
      {HOOK_MEMORY_BLOCK, PHASE_PRE, FORM_DIRECT, "destination source", "destination source",
       "void pre_memory_block(void **destination_ptr, void **source_ptr)"},
      {HOOK_BASE_POINTER_INFO, PHASE_POST, FORM_DIRECT, "id", "",
       "void *post_base_pointer_info(int32_t id)"},
  };
  FOR_EACH_IN_ARRAY (test, cases) {
    const Hook *hook = &hooks[test->hook];
    Choice choice = {hook, test->phase, .enabled = set_of(hook, test->enabled),
                     .replaced = set_of(hook, test->replaced)};
    Signature signature = signature_of(&choice, test->form);
    Text text = {0};
    signature_append(&text, &signature, "");
    CU_ASSERT_STRING_EQUAL(text.data, test->expected);
    text_finish(&text);
  }
}

CU_TestInfo catalog_tests[] = {
    TEST(arguments_fit_a_set_and_differ_in_role),
    TEST(signatures_follow_the_rules_of_replacing),
    CU_TEST_INFO_NULL,
};
