version_parts = meson.project_version().split('.')
version_data = configuration_data({
  'major': version_parts[0],
  'minor': version_parts[1],
  'patch': version_parts[2],
  'number': 10000 * version_parts[0].to_int() + 100 * version_parts[1].to_int() + version_parts[2].to_int(),
  'version': meson.project_version(),
  'system': '@0@ @1@'.format(host_machine.system(), host_machine.cpu_family()),
  'compiler': '@0@ @1@'.format(compiler.get_id(), compiler.version()),
  'llvm_version': llvm_version,
  'git_revision': '@GIT_REVISION@',
  'git_describe': '@GIT_DESCRIBE@',
})
version_header = configure_file(input: 'version.h.in', output: 'version.0', configuration: version_data)

# Git's answers are filled in at each build. A tarball may be unpacked inside another project's
# checkout, so only our own .git is asked.
git = find_program('git', required: false)
git_dir = meson.project_source_root() / '.git'
foreach step : [['@GIT_REVISION@', ['rev-parse', 'HEAD'], 'version.1'],
                ['@GIT_DESCRIBE@', ['describe', '--always', '--tags'], 'version.2']]
  version_header = vcs_tag(
    input: version_header, output: step[2], replace_string: step[0], fallback: 'unknown',
    command: git.found() ? [git, '--git-dir', git_dir, step[1]] : ['false'],
  )
endforeach

header_names = ['runtime.h', 'tool.h', 'lanes.h', 'nest.h', 'device_findings.h', 'annotate.h']
install_headers(header_names, subdir: 'instrumentor')
# vcs_tag cannot install before Meson 1.7.
version_header = custom_target(
  input: version_header, output: 'version.h', command: ['cp', '@INPUT@', '@OUTPUT@'],
  install: true, install_dir: get_option('includedir') / 'instrumentor',
)
# The program finds these copies when it runs from the build folder.
public_headers = []
foreach name : header_names
  public_headers += fs.copyfile(name)
endforeach
