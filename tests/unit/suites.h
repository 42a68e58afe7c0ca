#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include <CUnit/CUnit.h>

#define TEST(function) {#function, function}

extern CU_TestInfo catalog_tests[], config_tests[], filter_tests[], support_tests[],
    wrapper_tests[];

#endif
