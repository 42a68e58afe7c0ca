// All that a recipe reads from files. Tools such as ccache and distcc see nothing but preprocessed
// source, so it travels at the end of that.
#ifndef RECIPE_LUGGAGE_H
#define RECIPE_LUGGAGE_H

#include "recipe/recipe.h"

// Appends C text that holds the configs and the runtimes as compiled for `triple`, and names each
// file that they were made from as if it had been included. It changes whenever any of them does.
void luggage_pack(Text *text, const Recipe *recipe, const char *triple, const char *source);

// Where luggage was packed, with which source, and the first --runtime that is a source too.
typedef struct {
  char *folder, *source, *runtime;
} Tag;

// If the file has luggage, that stands in for the recipe's files from now on. Each file is read
// once, and its tag lasts as long as the program.
Tag luggage_unpack(const char *path);

#endif
