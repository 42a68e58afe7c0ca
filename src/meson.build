empty_module = run_command(clang, '-S', '-emit-llvm', '-o', '-', '-x', 'c', '/dev/null', check: true)
configure_file(input: 'build.h.in', output: 'build.h', configuration: {
  'host_triple': host_triple,
  'host_layout': empty_module.stdout().split('target datalayout = "')[1].split('"')[0],
  'llvm_bindir': llvm_bindir,
  'prefix': get_option('prefix'),
  'includedir': get_option('includedir'),
  'runtimedir': runtime_dir,
})

embedded = custom_target(
  input: ['../include/instrumentor/runtime.h', 'generate/templates/print.h', 'report/page.html',
          'report/page.css', 'report/page.js'],
  output: 'embedded.h',
  command: [python, files('generate/embed.py'), '@OUTPUT@', '@INPUT@'],
)

# These need no LLVM, so the fuzzers build them alone.
config_sources = files(
  'catalog/hooks.c', 'catalog/numbers.c', 'catalog/options.c', 'catalog/signature.c',
  'catalog/tools.c',
  'config/config.c', 'config/filter_evaluate.c', 'config/filter_parse.c', 'config/prototype.c',
  'config/read.c',
  'support/depfile.c', 'support/diagnostic.c', 'support/encoding.c', 'support/errand.c',
  'support/file.c', 'support/guard.c', 'support/heap.c', 'support/json.c', 'support/json_writer.c',
  'support/map.c', 'support/memory.c', 'support/output.c', 'support/process.c', 'support/regex.c',
  'support/text.c',
)

sources = files(
  'cli/arguments.c', 'cli/attach.c', 'cli/cc.c', 'cli/check_config.c', 'cli/completion.c',
  'cli/default_config.c', 'cli/dispatch.c', 'cli/gen_stubs.c', 'cli/help.c',
  'cli/recipe_options.c', 'cli/report.c', 'cli/rewrite.c',
  'driver/compilation.c', 'driver/driver.c', 'driver/exports.c', 'driver/gpu.c', 'driver/jobs.c',
  'generate/config_file.c', 'generate/header.c', 'generate/manual.c', 'generate/schema.c',
  'generate/stubs.c',
  'ir/attributes.c', 'ir/cfg.c', 'ir/compat.c', 'ir/demangle.c', 'ir/flags.c', 'ir/globals.c',
  'ir/instructions.c', 'ir/layout.c', 'ir/locations.c', 'ir/module.c', 'ir/sniff.c',
  'ir/target.c', 'ir/types.c',
  'report/folded.c', 'report/formats.c', 'report/html.c', 'report/json.c', 'report/lcov.c',
  'report/remote.c', 'report/results.c', 'report/rows.c', 'report/tables.c', 'report/text.c',
  'emit/call.c', 'offload/device_image.c', 'emit/emit.c', 'emit/emitter.c',
  'plan/facts.c', 'plan/lines.c', 'emit/marshal.c', 'plan/objects.c',
  'offload/offload.c', 'emit/pack.c', 'plan/pins.c', 'plan/plan.c', 'plan/planner.c', 'plan/site_record.c', 'plan/unwind.c', 'emit/promises.c',
  'recipe/recipe.c', 'rewrite.c', 'plan/select.c', 'emit/moved_globals.c',
  'emit/site_table.c', 'plan/summary.c', 'emit/unwind.c',
  'hooks/access.c', 'hooks/alloca.c', 'hooks/base_pointer.c',
  'hooks/call.c', 'hooks/control.c', 'hooks/families.c',
  'hooks/function.c', 'hooks/global.c', 'hooks/masked_access.c',
  'hooks/memory_block.c', 'hooks/module.c', 'hooks/operation.c',
  'link/compile.c', 'link/inspect.c', 'link/isolate.c', 'link/link.c',
  'link/load.c', 'link/share.c',
  'support/installation.c',
)

includes = include_directories('.', '../include')
config_dependencies = [dependency('libcjson'), dependency('libpcre2-8')]
product = declare_dependency(
  link_with: static_library('product', config_sources, sources, embedded, version_header,
                            runtime_header, include_directories: includes,
                            dependencies: [llvm, config_dependencies]),
  include_directories: includes,
  dependencies: [llvm, config_dependencies],
)
