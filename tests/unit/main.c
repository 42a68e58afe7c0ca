#include "suites.h"

#include <CUnit/Basic.h>

int main(void) {
  CU_SuiteInfo suites[] = {
      {.pName = "catalog", .pTests = catalog_tests}, {.pName = "config", .pTests = config_tests},
      {.pName = "filter", .pTests = filter_tests},   {.pName = "support", .pTests = support_tests},
      {.pName = "wrapper", .pTests = wrapper_tests}, CU_SUITE_INFO_NULL,
  };
  if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
    return 1;
  CU_basic_run_tests();
  unsigned failures = CU_get_number_of_failures();
  CU_cleanup_registry();
  return failures != 0;
}
