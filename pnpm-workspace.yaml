packages:
  - packages/*
  - docs/example-plugin
  - docs/examples
  - tools

allowBuilds:
  esbuild: false
  koffi: false
