#include "suites.h"

int main(void) {
  CU_SuiteInfo suites[] = {
      {.pName = "catalog", .pTests = catalog_tests}, {.pName = "config", .pTests = config_tests},
      {.pName = "filter", .pTests = filter_tests},   {.pName = "support", .pTests = support_tests},
      {.pName = "wrapper", .pTests = wrapper_tests}, CU_SUITE_INFO_NULL,
  };
  return run_suites(suites);
}
