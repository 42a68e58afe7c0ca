#include "report/passes/origins.h"

#include "report/passes/short_name.h"
#include "support/file.h"

// Cargo names the folder of each registry after its host and a hash.
static bool is_from_registry(const char *path) {
  enum { HASH_LENGTH = 16 };
  static const char marker[] = "/registry/src/";
  for (const char *found = path; (found = strstr(found, marker)); found++) {
    const char *name = found + strlen(marker), *end = strchr(name, '/');
    if (end && end - name > HASH_LENGTH && end[-HASH_LENGTH - 1] == '-' &&
        strspn(end - HASH_LENGTH, "0123456789abcdef") == HASH_LENGTH)
      return true;
  }
  return false;
}

bool file_is_foreign(const char *path) {
  static const char *const starts[] = {"/usr/include/",       "/usr/lib/", "/usr/lib64/",
                                       "/usr/local/include/", "/rustc/",   "/rust/deps/"};
  static const char *const parts[] = {"/include/c++/",         "/lib/clang/",      "/lib/gcc/",
                                      "/sysroot/usr/include/", "/cargo/registry/", "/lib/rustlib/"};
  FOR_EACH_IN_ARRAY (start, starts)
    if (string_starts_with(path, *start))
      return true;
  FOR_EACH_IN_ARRAY (part, parts)
    if (strstr(path, *part))
      return true;
  return is_from_registry(path);
}

bool function_is_foreign(const char *name) {
  static const char *const starts[] = {
      "std::", "__gnu_cxx::", "core::", "alloc::", "__rust_", "__clang_"};
  char *plain = short_name(name);
  bool is_foreign = !*plain || string_equals(plain, "_start");
  FOR_EACH_IN_ARRAY (start, starts)
    is_foreign |= string_starts_with(plain, *start);
  free(plain);
  return is_foreign;
}

bool object_is_of_system(const char *path) {
  return string_starts_with(path, "/usr/lib") || string_starts_with(path, "/lib") || *path == '[';
}

bool object_is_library(const char *path) {
  const char *ending = strstr(path_base_name(path), ".so");
  return *path == '[' || (ending && (!ending[strlen(".so")] || ending[strlen(".so")] == '.'));
}

bool request_owns(const Request *request, const char *path, bool is_own) {
  if (*path && regexes_match(&request->excluded, path))
    return false;
  return is_own || request->has_all_files || (*path && regexes_match(&request->included, path));
}
