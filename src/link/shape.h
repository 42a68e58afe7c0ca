// A tool's shape, with the layout that tells `report` how to show its results.
#ifndef LINK_SHAPE_H
#define LINK_SHAPE_H

#include "link/declarations.h"

// The bytes of a ToolShape.
Text shape_build(const Declarations *tool);

#endif
