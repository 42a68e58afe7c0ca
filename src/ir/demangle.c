// LLVM-C has no demangler, but LLVM's own takes and returns only what C can express. It knows
// Rust, unlike __cxa_demangle, and its text is what runtimes for LLVM's pass expect.
#include "ir/demangle.h"

#include "abi/rust_names.h"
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

static char *demangle_itanium(StringView symbol) {
  char *name = llvm_demangle_itanium(symbol, true);
  if (name)
    rust_unescape(name);
  return name;
}

char *demangle(const char *symbol) {
  StringView view = {strlen(symbol), symbol};
  if (string_starts_with(symbol, "_Z"))
    return demangle_itanium(view);
  if (string_starts_with(symbol, "_R"))
    return llvm_demangle_rust(view);
  return *symbol == '?' ? llvm_demangle_microsoft(view, NULL, NULL, 0) : NULL;
}
