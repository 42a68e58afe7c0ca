#include "generate/stubs.h"

#include "embedded.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/output.h"

static void append_print(Text *text, const Signature *signature) {
  Text values = {0};
  text_printf(text, "  INSTRUMENTOR_PRINT(\"%s %s --", signature->hook->name,
              phase_name(signature->phase));
  FOR_EACH (parameter, signature) {
    text_append(text, parameter == signature->items ? " " : ", ");
    parameter_append_name(text, parameter);
    bool is_integer =
        parameter->type == ABI_I8 || parameter->type == ABI_I32 || parameter->type == ABI_I64;
    if (parameter->type == ABI_STRING) {
      text_append(text, ": %s");
      text_append(&values, ",\n      INSTRUMENTOR_TEXT(");
    } else {
      text_append(text, is_integer ? ": %lld" : ": 0x%llx");
      text_printf(&values, ",\n      INSTRUMENTOR_%s(", is_integer ? "NUMBER" : "ADDRESS");
    }
    parameter_append_name(&values, parameter);
    text_append(&values, ")");
  }
  text_printf(text, "\\n\"%s);\n", text_string(&values));
  text_finish(&values);
}

static const Parameter *find_role(const Signature *signature, Role role) {
  FOR_EACH (parameter, signature)
    if (parameter->argument->role == role)
      return parameter;
  return NULL;
}

static void append_body(Text *text, const Signature *signature, StubsKind kind) {
  const Parameter *pack = find_role(signature, ROLE_PACK),
                  *count = find_role(signature, ROLE_COUNT);
  const Argument *returned = signature->returned;
  if (signature->hook->returns_info && find_role(signature, ROLE_ADDRESS))
    returned = find_role(signature, ROLE_ADDRESS)->argument;

  if (kind == STUBS_PRINTING) {
    append_print(text, signature);
    if (pack && count)
      text_printf(text, "  instrumentor_print_pack(%s, %s);\n", pack->argument->name,
                  count->argument->name);
  } else {
    FOR_EACH (parameter, signature)
      if (parameter->argument != returned) {
        text_append(text, "  (void)");
        parameter_append_name(text, parameter);
        text_append(text, ";\n");
      }
  }
  if (signature->result != ABI_VOID)
    text_printf(text, "  return %s;\n", returned ? returned->name : "NULL");
}

// C has no dots in its names, so such a hook gets its symbol from a declaration before it.
static void append_head(Text *text, const Signature *signature, const char *prefix) {
  char *plain = string_copy(prefix);
  for (char *dot = plain; (dot = strchr(dot, '.'));)
    *dot = '_';
  if (!string_equals(plain, prefix)) {
    char *symbol = signature_name(signature, prefix);
    signature_append(text, signature, plain);
    text_printf(text, " __asm__(\"%s\");\n", symbol);
    free(symbol);
  }
  signature_append(text, signature, plain);
  free(plain);
}

void stubs_append(Text *text, const Config *config, StubsKind kind) {
  text_printf(text,
              "// The %s of an instrumentor config, as 'instrumentor gen-stubs' wrote them.\n\n",
              kind == STUBS_HEADER ? "hooks' prototypes" : "hooks");
  text_append(text, embedded_runtime_h);
  if (kind == STUBS_PRINTING)
    text_printf(text, "\n%s", embedded_print_h);
  text_append(text, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  Signatures signatures = config_signatures(config);
  FOR_EACH (signature, &signatures) {
    append_head(text, signature, config_prefix(config));
    if (kind == STUBS_HEADER) {
      text_append(text, ";\n\n");
    } else {
      text_append(text, " {\n");
      append_body(text, signature, kind);
      text_append(text, "}\n\n");
    }
  }
  vector_finish(&signatures);
  text_append(text, "#ifdef __cplusplus\n}\n#endif\n");
}

void stubs_stage_requested_files(const Config *config) {
  const char *path = config->options[OPTION_RUNTIME_STUBS_FILE].string;
  if (!*path)
    return;
  Text source = {0};
  stubs_append(&source, config, STUBS_PRINTING);
  output_stage(path, source.data, source.length);
  text_finish(&source);
  // The stubs hold the helpers too, so one file can serve as both.
  char *header = path_with_extension(path, ".h");
  if (!string_equals(header, path))
    output_stage(header, embedded_runtime_h, strlen(embedded_runtime_h));
  free(header);
}
