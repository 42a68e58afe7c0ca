// Arguments of the form @FILE, as compilers and linkers read them.
#ifndef SUPPORT_RESPONSE_FILE_H
#define SUPPORT_RESPONSE_FILE_H

#include "support/text.h"

// Puts each file's words in its place. One that cannot be read stays a word, for the compiler to
// explain.
Strings response_files_expand(const Strings *words);

#endif
