lowdown = find_program('lowdown', required: get_option('man'))
pages = {'instrumentor': '1', 'instrumentor-config': '5', 'instrumentor-hooks': '7',
         'instrumentor-kit': '7', 'instrumentor-tools': '7', 'instrumentor-builds': '7',
         'instrumentor-gpu': '7', 'instrumentor-tutorial': '7'}
manuals = []
foreach page, section : lowdown.found() ? pages : {}
  manuals += custom_target(
    input: '@0@.@1@.md'.format(page, section), output: '@BASENAME@',
    command: [lowdown, '-s', '-Tman', '--out-no-smarty', '--parse-no-super', '-M', 'title=' + page.to_upper(),
              '-M', 'section=' + section, '-M', 'source=instrumentor ' + meson.project_version(),
              '-o', '@OUTPUT@', '@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man' + section,
  )
endforeach
