packages:
  - packages/*
  - tools

allowBuilds:
  esbuild: false
  koffi: false
