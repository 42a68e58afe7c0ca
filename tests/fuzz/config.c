// A libFuzzer target: any bytes give a config or a message, and nothing else.
#include "config/config.h"
#include "support/diagnostic.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  Text source = {0}, messages = {0};
  text_append_bytes(&source, bytes, length);
  diagnostics_redirect(&messages);
  Config *config = config_parse("fuzz.json", &source);
  if (!config && !strstr(text_string(&messages), "error: fuzz.json:"))
    abort();
  if (config) {
    Signatures signatures = config_signatures(config);
    vector_finish(&signatures);
  }
  config_free(config);
  text_finish(&messages);
  return 0;
}
