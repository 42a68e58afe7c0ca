// A libFuzzer target: the first byte picks a hook, and the rest is its filter.
#include "config/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

// No string, since a regex that exhausts its limits ends the program on purpose.
static FilterValue look_up(void *site, const Argument *name) {
  (void)site;
  return (FilterValue){.is_known = name->role % 2, .integer = name->role};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  if (!length)
    return 0;
  Choice choice = {
      .hook = &hooks[bytes[0] / 2 % HOOK_COUNT], .phase = bytes[0] % 2, .enabled = ~0U};
  char *source = string_copy_bytes((const char *)bytes + 1, length - 1);
  FilterError error = {0};
  Filter *filter = filter_parse(source, &choice, "fuzz", &error);
  if (error.message.length && (filter || error.offset > strlen(source)))
    abort();
  filter_admits(filter, look_up, NULL);
  filter_free(filter);
  text_finish(&error.message);
  free(source);
  return 0;
}
