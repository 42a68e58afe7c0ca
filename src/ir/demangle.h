#ifndef IR_DEMANGLE_H
#define IR_DEMANGLE_H

// The source name of a C++ or Rust symbol, for the caller to free. Null for any other symbol.
char *demangle(const char *symbol);

#endif
