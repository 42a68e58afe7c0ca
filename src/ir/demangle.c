// LLVM-C has no demangler, but LLVM's own takes and returns only what C can express. It knows
// Rust, unlike __cxa_demangle, and its text is what runtimes for LLVM's pass expect.
#include "ir/demangle.h"

#include "support/text.h"

// std::string_view, as libstdc++ lays it out.
typedef struct {
  size_t length;
  const char *data;
} StringView;

#define STRING_VIEW "St17basic_string_viewIcSt11char_traitsIcEE"

char *llvm_demangle_itanium(StringView symbol,
                            bool with_parameters) __asm__("_ZN4llvm15itaniumDemangleE" STRING_VIEW
                                                          "b");
char *llvm_demangle_rust(StringView symbol) __asm__("_ZN4llvm12rustDemangleE" STRING_VIEW);
char *llvm_demangle_microsoft(StringView symbol, size_t *consumed, int *status,
                              int flags) __asm__("_ZN4llvm17microsoftDemangleE" STRING_VIEW
                                                 "PmPiNS_15MSDemangleFlagsE");

// Rust's older mangling is C++'s, with a hash as the last part and escapes for punctuation.
static bool is_legacy_rust(const char *name) {
  enum { HASH_DIGITS = 16 };
  const char *last = strrchr(name, ':');
  return last && last[1] == 'h' && strspn(last + 2, "0123456789abcdef") == HASH_DIGITS &&
         !strchr(name, '(');
}

// Appends the character at `from`, and returns where the next one starts.
static const char *unescape_next(Text *text, const char *from) {
  static const struct {
    const char *escape, *meaning;
  } escapes[] = {{"..", "::"},  {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"},
                 {"$RF$", "&"}, {"$BP$", "*"}, {"$SP$", "@"}, {"$C$", ","}};
  // A part that would start with an escape gets an underscore.
  if (string_starts_with(from, "_$") && (!text->length || string_ends_with(text->data, "::")))
    from++;
  FOR_EACH_IN_ARRAY (each, escapes)
    if (string_starts_with(from, each->escape)) {
      text_append(text, each->meaning);
      return from + strlen(each->escape);
    }
  char *end = NULL;
  unsigned long code = string_starts_with(from, "$u") ? strtoul(from + 2, &end, 16) : 0;
  bool is_ascii = code >= ' ' && code <= '~' && *end == '$';
  text_printf(text, "%c", is_ascii ? (char)code : *from);
  return is_ascii ? end + 1 : from + 1;
}

static char *demangle_itanium(StringView symbol) {
  char *name = llvm_demangle_itanium(symbol, true);
  if (!name || !is_legacy_rust(name))
    return name;
  Text text = {0};
  for (const char *next = name; *next;)
    next = unescape_next(&text, next);
  free(name);
  return text_release(&text);
}

char *demangle(const char *symbol) {
  StringView view = {strlen(symbol), symbol};
  if (string_starts_with(symbol, "_Z"))
    return demangle_itanium(view);
  if (string_starts_with(symbol, "_R"))
    return llvm_demangle_rust(view);
  return *symbol == '?' ? llvm_demangle_microsoft(view, NULL, NULL, 0) : NULL;
}
