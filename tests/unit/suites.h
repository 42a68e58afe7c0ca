#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include <CUnit/Basic.h>

#define TEST(function) {#function, function}

extern CU_TestInfo catalog_tests[], config_tests[], filter_tests[], support_tests[],
    wrapper_tests[];

// Returns the exit status.
static inline int run_suites(CU_SuiteInfo *suites) {
  if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
    return 1;
  CU_basic_run_tests();
  unsigned failures = CU_get_number_of_failures();
  CU_cleanup_registry();
  return failures != 0;
}

#endif
