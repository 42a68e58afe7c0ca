// The rows of the tables that a tool declares.
#ifndef RT_SERVICES_OWN_ROWS_H
#define RT_SERVICES_OWN_ROWS_H

#include "services/state.h"

// It calls the loader, and so must not have the process's lock.
void own_rows_prepare(const Copy *copy);

#endif
