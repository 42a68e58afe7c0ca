#ifndef LINK_SITE_USE_H
#define LINK_SITE_USE_H

#include "ir/llvm.h"

// Whether a runtime reads a site's hash or the fields that follow it. This errs towards yes, which
// only costs space.
bool module_may_read_site_details(LLVMModuleRef module);

#endif
