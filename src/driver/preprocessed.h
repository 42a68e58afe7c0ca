// Work with ccache and distcc, which run the preprocessor apart and judge or send only its output.
#ifndef DRIVER_PREPROCESSED_H
#define DRIVER_PREPROCESSED_H

#include "driver/jobs.h"
#include "recipe/recipe.h"

// After the jobs have run: if one of those programs had them preprocess, embeds the recipe's files.
void preprocessed_embed_inputs(const JobList *list, Recipe *recipe);
// A distcc server puts the file that it has received in the place of the first word that ends as a
// source does, which may be our --runtime. This undoes that.
void preprocessed_mend_command(Strings *words);
// Before the recipe is read: takes the files that the jobs' inputs embed, and gives the jobs the
// folder of the machine that it came from.
void preprocessed_take_inputs(JobList *list);

#endif
