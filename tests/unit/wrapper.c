#include "suites.h"

#include "driver/jobs.h"
#include "ir/target.h"
#include "support/depfile.h"

static void jobs_are_told_from_remarks(void) {
  JobList list = job_list_parse("Some clang version 22.1.0\nTarget: x86_64-pc-linux-gnu\n"
                                "clang: warning: unused\n"
                                " \"clang\" \"-cc1\" \"-S\" \"-o\" \"a \\\"\\$\nb\"\n \"ld\"\n");
  CU_ASSERT_EQUAL(list.version, 22);
  CU_ASSERT_STRING_EQUAL(list.triple, "x86_64-pc-linux-gnu");
  CU_ASSERT_STRING_EQUAL(list.diagnostics.data, "clang: warning: unused\n");
  CU_ASSERT_EQUAL_FATAL(list.jobs.count, 2);
  CU_ASSERT_STRING_EQUAL(job_value(&list.jobs.items[0], "-o"), "a \"$\nb");
  CU_ASSERT_EQUAL(job_codegen_action(&list.jobs.items[0]), 2);
  CU_ASSERT_EQUAL(job_codegen_action(&list.jobs.items[1]), 0);
  job_list_finish(&list);
}

static void awkward_paths_survive_a_depfile(void) {
  Strings added = strings_split("my tool.c|a#$b", "|");
  Text text = depfile_extend("a.o: a.c \\\n  a.h\na.h:\n", &added, true);
  CU_ASSERT(string_ends_with(text.data, "\na.h:\nmy\\ tool.c:\na\\#$$b:\n"));
  Strings paths = depfile_prerequisites(text.data);
  const char *expected[] = {"a.c", "a.h", "my tool.c", "a#$b"};
  CU_ASSERT_EQUAL(paths.count, COUNT_OF(expected));
  FOR_EACH_IN_ARRAY (path, expected)
    CU_ASSERT(strings_contain(&paths, *path));
  strings_finish(&added);
  strings_finish(&paths);
  text_finish(&text);
}

static void triples_may_differ_in_vendor_and_version(void) {
  CU_ASSERT(triples_are_compatible("x86_64-pc-linux-gnu", "x86_64-unknown-linux-gnu"));
  CU_ASSERT(triples_are_compatible("arm64-apple-macosx14.0", "aarch64-apple-darwin23"));
  CU_ASSERT_FALSE(triples_are_compatible("x86_64-pc-linux-gnu", "i386-pc-linux-gnu"));
  CU_ASSERT_FALSE(triples_are_compatible("x86_64-pc-linux-gnu", "x86_64-pc-windows-msvc"));
}

CU_TestInfo wrapper_tests[] = {
    TEST(jobs_are_told_from_remarks),
    TEST(awkward_paths_survive_a_depfile),
    TEST(triples_may_differ_in_vendor_and_version),
    CU_TEST_INFO_NULL,
};
