#include "services/selection.h"

#include "core/text.h"

#define ANONYMOUS "(anonymous namespace)::"
#define RUST_HASH "::h0123456789abcdef"

static int nesting_of(char letter) {
  return (letter == '(' || letter == '<' || letter == '[') -
         (letter == ')' || letter == '>' || letter == ']');
}

// The commas inside a C++ name's brackets do not end it.
static size_t region_length(const char *list) {
  size_t length = 0;
  for (int depth = 0; list[length] && (depth > 0 || list[length] != ','); length++)
    depth += nesting_of(list[length]);
  while (length && list[length - 1] == ' ')
    length--;
  return length;
}

// Steps over one part that nobody should have to spell: an anonymous namespace, template arguments,
// an ABI tag, or the hash that ends a Rust name.
static const char *skip_detail(const char *name) {
  if (text_after(name, ANONYMOUS))
    return name + strlen(ANONYMOUS);
  if (text_after(name, "::h") && strlen(name) == strlen(RUST_HASH))
    return name + strlen(RUST_HASH);
  int depth = 0;
  for (const char *end = name; *end && (*name == '<' || *name == '['); end++) {
    depth += nesting_of(*end);
    if (!depth)
      return end + 1;
  }
  return name;
}

static bool starts_with_region(const char *name, const char *region, size_t length) {
  for (;;) {
    if (length && *name == *region) {
      name++, region++, length--;
      continue;
    }
    const char *rest = skip_detail(name);
    if (rest == name)
      return !length && (!*name || *name == '(');
    name = rest;
  }
}

// The name of a template's instance starts with its return type, which may be left out.
static bool is_named(const char *name, const char *region, size_t length) {
  for (int depth = 0; *name; name++) {
    if (starts_with_region(name, region, length))
      return true;
    for (; *name && (depth || *name != ' '); name++)
      depth += nesting_of(*name);
    if (!*name)
      break;
  }
  return false;
}

bool selection_has(const char *list, const char *name) {
  bool is_selected = !*list;
  for (list += text_span(list, ", "); *list && !is_selected; list += text_span(list, ", ")) {
    size_t length = region_length(list);
    is_selected = is_named(name, list, length);
    list += length;
  }
  return is_selected;
}
