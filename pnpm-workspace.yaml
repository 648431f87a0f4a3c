packages:
  - packages/*
  - docs/example-plugin
  - tools

allowBuilds:
  esbuild: false
  koffi: false
