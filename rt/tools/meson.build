foreach tool : shipped_tools
  runtimes += fs.copyfile(tool + '.c', install: true, install_dir: runtime_dir / 'tools')
endforeach
