// Follows which inputs each value depends on. The program labels bytes and asks for labels with
// dfsan_set_label, dfsan_get_label and dfsan_read_label of <sanitizer/dfsan_interface.h>.
//
//   instrumentor cc --runtime taint_tracker.c -O2 app.c -o app
//
// A label is a set of eight bits. The rewriter carries it along as a tag; memory is this file's
// job.
#include <instrumentor/tool.h>

INSTRUMENTOR_FILTER(pre_call, "callee_name.matches(\"^dfsan_(set|get|read)_label$\")");
INSTRUMENTOR_FILTER(post_call, "is_intrinsic");

INSTRUMENTOR_SHADOW(label_of, uint8_t, 1);

static _Thread_local uint8_t label_asked_for;

static bool is_in_one_region(const char *start, size_t size) {
  return (uintptr_t)start % INSTRUMENTOR_SHADOW_REGION + size <= INSTRUMENTOR_SHADOW_REGION;
}

__attribute__((noinline)) static void set_label(uint8_t label, char *start, size_t size) {
  for (size_t i = 0; i < size; i++)
    *label_of(start + i) = label;
}

__attribute__((noinline)) static uint8_t read_label(const char *start, size_t size) {
  uint8_t label = 0;
  for (size_t i = 0; i < size; i++)
    label |= *label_of(start + i);
  return label;
}

static uint8_t get_label(long value) {
  (void)value;
  return label_asked_for;
}

void *__instrumentor_pre_call(void *callee, char *callee_name, const int64_t *parameters_tag) {
  (void)callee;
  label_asked_for = (uint8_t)parameters_tag[0];
  char verb = callee_name[strlen("dfsan_")];
  return verb == 's' ? (void *)set_label : verb == 'g' ? (void *)get_label : (void *)read_label;
}

// What is looked up in a table depends on the index too.
void __instrumentor_post_load(void *pointer, int64_t value_size, int64_t pointer_tag,
                              int64_t *value_tag) {
  uint64_t labels = 0;
  if (value_size <= (int64_t)sizeof labels && is_in_one_region(pointer, (size_t)value_size))
    memcpy(&labels, label_of(pointer), (size_t)value_size);
  else
    labels = read_label(pointer, (size_t)value_size);
  for (int64_t half = sizeof labels / 2; half; half /= 2)
    labels |= value_size > half ? labels >> 8 * half : 0;
  *value_tag = pointer_tag | (uint8_t)labels;
}

void __instrumentor_pre_store(void *pointer, int64_t value_size, int64_t value_tag) {
  if (is_in_one_region(pointer, (size_t)value_size))
    memset(label_of(pointer), (int)value_tag, (size_t)value_size);
  else
    set_label((uint8_t)value_tag, pointer, (size_t)value_size);
}

void __instrumentor_pre_memory_block(void *destination, void *source, int64_t size) {
  if (source)
    label_of_copy(destination, source, (size_t)size);
  else
    label_of_clear(destination, (size_t)size);
}

void __instrumentor_post_numeric(int64_t left_tag, int64_t right_tag, int64_t *result_tag) {
  *result_tag = left_tag | right_tag;
}

void __instrumentor_post_compare(int64_t left_tag, int64_t right_tag, int64_t *result_tag) {
  *result_tag = left_tag | right_tag;
}

void __instrumentor_post_gep(int64_t offset_tag, int64_t *result_tag) {
  *result_tag |= offset_tag;
}

void __instrumentor_post_select(int64_t condition_tag, int64_t *result_tag) {
  *result_tag |= condition_tag;
}

void __instrumentor_post_call(int32_t num_parameters, int64_t *return_value_tag,
                              const int64_t *parameters_tag) {
  for (int32_t i = 0; i < num_parameters; i++)
    *return_value_tag |= parameters_tag[i];
}
