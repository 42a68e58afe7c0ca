#include "hooks/families.h"

#include "emit/site_table.h"

static LLVMValueRef build_sites(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  return site_table_list(emitter, site->run);
}

// The sites are not all known yet when the module's filter is decided.
static LLVMValueRef build_site_count(Emitter *emitter, const Site *site, const Fact *fact) {
  (void)fact;
  return LLVMConstInt(emitter->i32, site->run->records.count, false);
}

static Fact describe_module(const Site *site, Role role) {
  switch (role) {
  case ROLE_NAME:
    return fact_text(ir_source_name(site->plan->module));
  case ROLE_TRIPLE:
    return fact_text(LLVMGetTarget(site->plan->module));
  case ROLE_SITES:
    return fact_built(NULL, build_sites);
  case ROLE_COUNT:
    return fact_built(NULL, build_site_count);
  default:
    site_lacks_role(site, role);
  }
}

static const char *module_obstacle(const Site *site) {
  bool is_for_host = site->plan->is_collected_by_host && site->phase == PHASE_POST;
  return is_for_host ? "the host calls post_module for this GPU code" : NULL;
}

const Family module_family = {.describe = describe_module, .obstacle = module_obstacle};
