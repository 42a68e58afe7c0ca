// The C prototypes of a runtime's functions: checking them against a config, or reading the
// config off them.
#ifndef CONFIG_PROTOTYPE_H
#define CONFIG_PROTOTYPE_H

#include "config/config.h"

typedef struct {
  // Null where the runtime does not say.
  char *name;
  // As abi_type_spelling gives it for the types that hooks use. Every pointer is "void *".
  char *type;
  bool points_to_const;
  // What the optimiser has proved: the function returns it, or never writes through it.
  bool is_returned, is_only_read;
} PrototypeParameter;

typedef struct {
  char *name, *result;
  // The runtime that defines the function.
  const char *file;
  VECTOR(PrototypeParameter) parameters;
} Prototype;

typedef VECTOR(Prototype) Prototypes;

void prototype_finish(Prototype *prototype);

// Reports an error that shows both, unless their types agree.
bool prototype_check(const Prototype *prototype, const Signature *signature, const Config *config);

// The arguments that the signature lets the function replace, and that it may really change.
// `prototype` is null if the function is defined elsewhere.
ArgumentSet prototype_changed_arguments(const Prototype *prototype, const Signature *signature);

// Other functions may share the prefix, which also keeps them from being instrumented.
bool prototype_is_meant_as_hook(const Prototype *prototype, const char *prefix);
// Enables exactly the hooks among `prototypes`, in a config that has none. It reports every error.
void config_infer(Config *config, const Prototypes *prototypes, bool needs_hook);

#endif
