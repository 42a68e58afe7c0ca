// All that a recipe reads from files. Tools such as ccache and distcc see nothing but preprocessed
// source, so it travels at the end of that.
#ifndef RECIPE_EMBEDDED_INPUTS_H
#define RECIPE_EMBEDDED_INPUTS_H

#include "recipe/recipe.h"

// Appends C text that holds the configs and the runtimes as compiled for `triple`, and names each
// file that they were made from as if it had been included. It changes whenever any of them does.
void embedded_inputs_append(Text *text, const Recipe *recipe, const char *triple,
                            const char *source);

// Where the inputs were embedded, with which source, and the first --runtime that is a source too.
typedef struct {
  char *folder, *source, *runtime;
} Embedding;

// If the file has such inputs, they stand in for the recipe's files from now on. Each file is read
// once, and the result lasts as long as the program.
Embedding embedded_inputs_take(const char *path);

#endif
