# A toolchain from conda-forge, for systems whose own packages cannot build warptune: JetPack 4 to 6
# (Ubuntu 18.04 to 22.04). ./run installs it in build-toolchain/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=12
  - gxx=12
  # The next one, 2.28, makes programs that JetPack 4's glibc 2.27 may not start.
  - sysroot_linux-aarch64=2.17
  - cmake>=3.21
  - ninja
  - libboost-devel
  - libsqlite
  - tomlplusplus=3
  - nlohmann_json=3.11
  - fmt=9
  - xxhash
