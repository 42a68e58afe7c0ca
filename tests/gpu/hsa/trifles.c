// What has nothing to do here. Without HSA's header, each can pass over its parameters.
#define SUCCEEDS(name)                                                                             \
  int hsa_##name(void) {                                                                           \
    return 0;                                                                                      \
  }

SUCCEEDS(shut_down)
SUCCEEDS(signal_destroy)
SUCCEEDS(queue_destroy)
SUCCEEDS(code_object_reader_destroy)
SUCCEEDS(executable_destroy)
SUCCEEDS(executable_freeze)
SUCCEEDS(executable_iterate_symbols)
SUCCEEDS(amd_memory_unlock)
SUCCEEDS(amd_memory_pool_free)
SUCCEEDS(amd_agents_allow_access)
SUCCEEDS(amd_queue_set_priority)
SUCCEEDS(amd_profiling_set_profiler_enabled)
SUCCEEDS(amd_profiling_async_copy_enable)

int hsa_status_string(int status, const char **text) {
  (void)status;
  *text = "an error of the stand-in";
  return 0;
}
