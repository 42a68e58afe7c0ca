#include "link/allocators.h"

#include "abi/allocators.h"
#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/binaries.h"
#include "ir/instructions.h"
#include "ir/module.h"
#include "link/shipped.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/process.h"
#include "support/response_file.h"

#include <stdio.h>

static bool has_wide_pointers(LLVMModuleRef module) {
  return LLVMPointerSize(target_of(module).layout) == sizeof(uint64_t);
}

static const Allocator *allocators_of(LLVMModuleRef module) {
  static const Allocator wide[] = {ALLOCATORS(ALLOCATOR_ROW, "m")},
                         narrow[] = {ALLOCATORS(ALLOCATOR_ROW, "j")};
  return has_wide_pointers(module) ? wide : narrow;
}

void allocators_keep_calls(LLVMModuleRef module) {
  const Allocator *allocators = allocators_of(module);
  for (const Allocator *each = allocators; each != allocators + ALLOCATOR_COUNT; each++) {
    LLVMValueRef function = LLVMGetNamedFunction(module, each->name);
    if (!function || !LLVMIsDeclaration(function) || each->role >= FREES)
      continue;
    FOR_EACH_USE (use, function) {
      LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
      if (!call || LLVMGetCalledValue(call) != function || call_must_precede_return(call))
        continue;
      LLVMSetTailCallKind(call, LLVMTailCallKindNoTail);
      attribute_add(call, ON_FUNCTION, "nomerge");
    }
  }
}

typedef struct {
  const LinkCommand *link;
  LLVMModuleRef module;
  // The words of the command, with those of -Wl and of response files taken apart.
  Strings words;
  // What is to be wrapped: as early.c takes it, and as the linker does.
  Text wrapped;
  Strings options;
} Linking;

static bool strips(const char *word) {
  return string_is_one_of(word, "-s --strip-all -strip-all");
}

// The compiler's last objects must stay last, since they end the tables of all.
static size_t place_for_object(const LinkCommand *link) {
  size_t position = 1;
  while (position < link->command->count &&
         (link->is_compiler || !strstr(link->command->items[position], "crtend")))
    position++;
  return position;
}

static void add_for_linker(Strings *command, const LinkCommand *link, const char *word) {
  if (link->is_compiler)
    strings_add(command, "-Xlinker");
  strings_add(command, word);
}

// With `messages`, the linker's go there.
static int run(const Linking *linking, Wrapping wrapping, bool keeps_symbols, Text *messages) {
  const LinkCommand *link = linking->link;
  Strings definitions = {0}, command = {0};
  vector_push(&definitions, string_format("-DWRAPPED=%s", text_string(&linking->wrapped)));
  vector_push(&definitions, string_format("-DWRAPPING=%d", wrapping));
  char *object = shipped_early_path(linking->module, &definitions);
  for (size_t i = 0, place = place_for_object(link); i <= link->command->count; i++) {
    if (i == place)
      add_for_linker(&command, link, object);
    if (i < link->command->count && !(keeps_symbols && strips(link->command->items[i])))
      strings_add(&command, link->command->items[i]);
  }
  FOR_EACH (option, &linking->options)
    add_for_linker(&command, link, *option);
  int status = process_run(&command, messages);
  free(object);
  strings_finish(&definitions);
  strings_finish(&command);
  return status;
}

static bool is_wrapped_by_user(const Strings *words, const char *name) {
  FOR_EACH (word, words) {
    const char *option = *word + strspn(*word, "-");
    if (**word == '-' &&
        ((string_starts_with(option, "wrap=") && string_equals(option + strlen("wrap="), name)) ||
         (string_equals(option, "wrap") && word != vector_last(words) &&
          string_equals(word[1], name))))
      return true;
  }
  return false;
}

// The program may use any one of these names for something else. An allocator has at least a malloc
// and a free, with the same prefix.
static bool has_family(const StringMap *defined, const char *name) {
  const char *prefix = string_starts_with(name, "mi_")      ? "mi_"
                       : string_starts_with(name, "_rjem_") ? "_rjem_"
                                                            : "";
  char *allocating = string_format("%smalloc", prefix), *freeing = string_format("%sfree", prefix);
  bool has_both = string_map_get(defined, allocating) && string_map_get(defined, freeing);
  free(allocating);
  free(freeing);
  return has_both;
}

// A function cannot be wrapped twice, and to see some calls but not others would invent leaks. So
// this is false, and wraps none, if the user has wrapped one.
static bool choose_wraps(Linking *linking, const StringMap *defined) {
  const Allocator *allocators = allocators_of(linking->module);
  for (int i = 0; i < ALLOCATOR_COUNT; i++) {
    const char *name = allocators[i].name;
    if (!string_map_get(defined, name) || !has_family(defined, name) ||
        (allocator_has_wide_offset(&allocators[i]) && !has_wide_pointers(linking->module)))
      continue;
    if (is_wrapped_by_user(&linking->words, name))
      return false;
    text_printf(&linking->wrapped, "WRAP(%s,%d)", name, i);
    vector_push(&linking->options, string_format("--wrap=%s", name));
    // Archives that come before our object must still see that the function is wanted.
    vector_push(&linking->options, string_format("--undefined=%s", name));
  }
  return true;
}

static int link_again(Linking *linking, const char *output, bool is_to_be_stripped) {
  StringMap defined = binary_defined_functions(output);
  bool has_wrapped_all = defined.table.count && choose_wraps(linking, &defined);
  Wrapping wrapping =
      string_map_get(&defined, "mi_heap_new") ? WRAPPED_ALL_BUT_HEAPS_OF_MIMALLOC : WRAPPED_ALL;
  string_map_finish(&defined);
  if (has_wrapped_all && !linking->options.count && !is_to_be_stripped)
    return STATUS_DONE;
  Text messages = {0};
  int status = has_wrapped_all ? run(linking, wrapping, false, &messages) : STATUS_FAILED;
  if (has_wrapped_all && status)
    diagnose(SEVERITY_WARNING, "%s: its allocator cannot be wrapped, and so is not seen\n%s",
             output, text_string(&messages));
  text_finish(&linking->wrapped);
  strings_finish(&linking->options);
  text_finish(&messages);
  status = status ? run(linking, WRAPPED_NONE, false, &messages) : status;
  if (status)
    fputs(text_string(&messages), stderr);
  text_finish(&messages);
  return status;
}

// The last one counts.
static const char *find_output(const Strings *words) {
  const char *output = "a.out";
  FOR_EACH (word, words)
    if (string_is_one_of(*word, "-o --output") && word != vector_last(words))
      output = *++word;
    else if (string_starts_with(*word, "--output="))
      output = strchr(*word, '=') + 1;
    else if (string_starts_with(*word, "-o") && file_exists(*word + strlen("-o")))
      output = *word + strlen("-o");
  return output;
}

int allocators_link(const LinkCommand *link) {
  Strings split = {0};
  FOR_EACH (word, link->command) {
    Strings parts = strings_split(*word, string_starts_with(*word, "-Wl,") ? "," : "");
    strings_add_all(&split, &parts);
    strings_finish(&parts);
  }
  Linking linking = {link, .words = response_files_expand(&split)};
  strings_finish(&split);
  bool is_library = false, is_to_be_stripped = false;
  FOR_EACH (word, &linking.words) {
    is_library |=
        string_is_one_of(*word, "-shared --shared -Bshareable -r --relocatable -relocatable");
    is_to_be_stripped |= strips(*word);
  }
  linking.module = ir_module_create_empty(link->triple);
  int status =
      is_library ? process_run(link->command, NULL) : run(&linking, WRAPPED_ALL, true, NULL);
  if (!is_library && !status)
    status = link_again(&linking, find_output(&linking.words), is_to_be_stripped);
  LLVMContextDispose(LLVMGetModuleContext(linking.module));
  strings_finish(&linking.words);
  return status;
}
